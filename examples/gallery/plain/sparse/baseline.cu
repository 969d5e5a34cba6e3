extern "C" __global__ void csr_product(const int* __restrict__ starts, const int* __restrict__ columns,
                                       const float* __restrict__ values, const float* __restrict__ x, float* y,
                                       int rows) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int i = starts[row], end = starts[row + 1]; i < end; i++) {
            sum += values[i] * x[columns[i]];
        }
        y[row] = sum;
    }
}

extern "C" __global__ void
gather(const float* __restrict__ table, const int* __restrict__ indices, float* output, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        output[i] = table[indices[i]];
    }
}
