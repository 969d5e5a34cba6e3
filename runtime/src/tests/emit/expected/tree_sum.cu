extern "C" __global__ void __launch_bounds__(256) tree_sum_kernel(
    const u32* __restrict__ input, u64 input_len, u32* total, u64 total_len, ws::Fault fault) {
    __builtin_assume(threadIdx.x < 256);
    extern __shared__ __align__(16) u8 shared_memory[];
    u32* tile = (u32*)shared_memory;
    const u64 t = threadIdx.x;
    const u64 i = (u64)blockIdx.x * 256 + threadIdx.x;
    u32 x = 0;
    if (i < input_len) {
        if (i >= input_len) return ws::fail(fault, 0, i, input_len); // out of bounds
        x = input[i];
    }
    if (t >= 256) return ws::fail(fault, 1, t, 256); // out of bounds
    tile[t] = x;
    __syncthreads();
    u64 stride = 128;
    while (stride > 0) {
        if (t < stride) {
            const u64 v1 = t + stride;
            if ((v1 >= 256) | (t >= 256)) {
                if (v1 >= 256) return ws::fail(fault, 2, v1, 256); // out of bounds
                return ws::fail(fault, 3, t, 256); // out of bounds
            }
            tile[t] += tile[v1];
        }
        __syncthreads();
        stride /= 2;
    }
    if (t == 0) {
        if (0 >= total_len) return ws::fail(fault, 4, 0, total_len); // out of bounds
        atomicAdd(total, tile[0]);
    }
}
