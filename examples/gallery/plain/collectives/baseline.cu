#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

constexpr int BLOCK = 256;

template <int GROUP>
__device__ float add_mean(float sum, float input) {
    return fmaf(sum, 1.0f / GROUP, input);
}

template <int GROUP>
__device__ unsigned add_mean(unsigned sum, unsigned input) {
    return input + sum / GROUP;
}

template <typename T>
__device__ void warp_sums(const T* inputs, T* outputs, int rounds) {
    using Reduce = cub::WarpReduce<T>;
    __shared__ typename Reduce::TempStorage storage[BLOCK / 32];
    int i = blockIdx.x * BLOCK + threadIdx.x;
    T input = inputs[i], value = input;
    for (int round = 0; round < rounds; round++) {
        // CUB defines the sum in lane 0 only.
        T sum = Reduce(storage[threadIdx.x / 32]).Sum(value);
        value = add_mean<32>(__shfl_sync(0xffffffff, sum, 0), input);
    }
    outputs[i] = value;
}

template <typename T>
__device__ void block_sums(const T* inputs, T* outputs, int rounds) {
    using Reduce = cub::BlockReduce<T, BLOCK>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ T total;
    int i = blockIdx.x * BLOCK + threadIdx.x;
    T input = inputs[i], value = input;
    for (int round = 0; round < rounds; round++) {
        // CUB defines the sum in thread 0 only. The barrier that publishes it also frees `storage` for the next round,
        // and CUB's own barrier keeps the next write of `total` after this round's reads.
        T sum = Reduce(storage).Sum(value);
        if (threadIdx.x == 0) {
            total = sum;
        }
        __syncthreads();
        value = add_mean<BLOCK>(total, input);
    }
    outputs[i] = value;
}

extern "C" __global__ void __launch_bounds__(BLOCK) warp_sum_f32(const float* inputs, float* outputs, int rounds) {
    warp_sums(inputs, outputs, rounds);
}

extern "C" __global__ void __launch_bounds__(BLOCK) warp_sum_u32(const unsigned* inputs, unsigned* outputs, int rounds) {
    warp_sums(inputs, outputs, rounds);
}

extern "C" __global__ void __launch_bounds__(BLOCK) block_sum_f32(const float* inputs, float* outputs, int rounds) {
    block_sums(inputs, outputs, rounds);
}

extern "C" __global__ void __launch_bounds__(BLOCK) block_sum_u32(const unsigned* inputs, unsigned* outputs, int rounds) {
    block_sums(inputs, outputs, rounds);
}
