extern "C" __global__ void total(const unsigned* __restrict__ items, unsigned* __restrict__ sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(sum, items[i]);
    }
}
