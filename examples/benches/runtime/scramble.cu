extern "C" __global__ void scramble(unsigned* words, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        words[i] = words[i] * 1664525u + 1013904223u;
    }
}
