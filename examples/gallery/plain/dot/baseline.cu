#include <cub/block/block_reduce.cuh>

constexpr int BLOCK = 256;

extern "C" __global__ void __launch_bounds__(BLOCK)
dot(const float* __restrict__ a, const float* __restrict__ b, float* sums, int n) {
    using Reduce = cub::BlockReduce<float, BLOCK>;
    __shared__ typename Reduce::TempStorage storage;
    float sum = 0.0f;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
        sum += a[i] * b[i];
    }
    float total = Reduce(storage).Sum(sum);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = total;
    }
}
