extern "C" __global__ void __launch_bounds__(256) histogram_kernel(
    const u8* __restrict__ bytes, u64 bytes_len, u32* bins, u64 bins_len, ws::Fault fault) {
    __builtin_assume(threadIdx.x < 256);
    extern __shared__ __align__(16) u8 shared_memory[];
    u32* local = (u32*)shared_memory;
    const u64 t = threadIdx.x;
    if (t >= 256) return ws::fail(fault, 0, t, 256); // out of bounds
    local[t] = 0;
    __syncthreads();
    #pragma unroll 4
    for (u64 i = (u64)blockIdx.x * 256 + threadIdx.x; i < bytes_len; i += (u64)gridDim.x * 256) {
        if (i >= bytes_len) return ws::fail(fault, 1, i, bytes_len); // out of bounds
        const u64 v1 = bytes[i];
        if (v1 >= 256) return ws::fail(fault, 2, v1, 256); // out of bounds
        atomicAdd(&local[v1], 1u);
    }
    __syncthreads();
    if ((t >= 256) | (t >= bins_len)) {
        if (t >= 256) return ws::fail(fault, 3, t, 256); // out of bounds
        return ws::fail(fault, 4, t, bins_len); // out of bounds
    }
    atomicAdd(&bins[t], local[t]);
}
