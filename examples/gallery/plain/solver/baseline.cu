extern "C" __global__ void combine(const double* __restrict__ x, double* __restrict__ y, int n, double a, double b) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        y[i] = a * x[i] + b * y[i];
    }
}

__device__ double warp_sum(double value) {
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffff, value, distance);
    }
    return value;
}

extern "C" __global__ void
atomic_dot(const double* __restrict__ x, const double* __restrict__ y, double* __restrict__ sum, int n) {
    __shared__ double parts[32];
    double part = 0.0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        part += x[i] * y[i];
    }
    part = warp_sum(part);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = part;
    __syncthreads();
    if (threadIdx.x < 32) {
        part = warp_sum(threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : 0.0);
        if (threadIdx.x == 0) atomicAdd(sum, part);
    }
}

extern "C" __global__ void apply(const int* __restrict__ starts, const int* __restrict__ columns,
                                 const double* __restrict__ values, const double* __restrict__ x,
                                 double* __restrict__ y, int rows) {
    for (int row = blockIdx.x * blockDim.x + threadIdx.x; row < rows; row += gridDim.x * blockDim.x) {
        double sum = 0.0;
        for (int i = starts[row], end = starts[row + 1]; i < end; i++) {
            sum += values[i] * x[columns[i]];
        }
        y[row] = sum;
    }
}
