extern "C" __global__ void histogram(const unsigned char* __restrict__ bytes, unsigned* bins, int n) {
    __shared__ unsigned local[256];
    int t = threadIdx.x;
    local[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(&local[bytes[i]], 1u);
    }
    __syncthreads();
    atomicAdd(&bins[t], local[t]);
}
