// The CUDA C half of the book's side-by-side program.

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

// ANCHOR: kernel
constexpr int BLOCK = 256;

__global__ void __launch_bounds__(BLOCK)
sum(const unsigned* values, int n, unsigned* total) {
    __shared__ unsigned partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? values[i] : 0;
    __syncthreads();
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (t < half) {
            partial[t] += partial[t + half];
        }
        __syncthreads();
    }
    if (t == 0) {
        atomicAdd(total, partial[0]);
    }
}
// ANCHOR_END: kernel

// ANCHOR: host
void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

int main() {
    const int n = 1000;
    std::vector<unsigned> host(n);
    std::iota(host.begin(), host.end(), 1u);
    unsigned *values, *total, result;
    check(cudaMalloc(&values, n * sizeof *values));
    check(cudaMemcpy(values, host.data(), n * sizeof *values, cudaMemcpyHostToDevice));
    check(cudaMalloc(&total, sizeof *total));
    check(cudaMemset(total, 0, sizeof *total));
    sum<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(values, n, total);
    check(cudaGetLastError());
    check(cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost));
    check(cudaFree(values));
    check(cudaFree(total));
    return result == 500500 ? 0 : 1;
}
// ANCHOR_END: host
