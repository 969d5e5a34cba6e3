namespace ws {
// Over a 32-bit integer from each of 32 live lanes.
#if __CUDA_ARCH__ >= 800
template <class T> __device__ T warp_add(T x) { return __reduce_add_sync(~0u, x); }
template <class T> __device__ T warp_min(T x) { return __reduce_min_sync(~0u, x); }
template <class T> __device__ T warp_max(T x) { return __reduce_max_sync(~0u, x); }
#else
template <class T, class Join> __device__ T butterfly(T x, Join join) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) x = join(x, __shfl_xor_sync(~0u, x, distance));
    return x;
}
template <class T> __device__ T warp_add(T x) { return butterfly(x, [](u32 a, u32 b) { return a + b; }); }
template <class T> __device__ T warp_min(T x) { return butterfly(x, [](T a, T b) { return min(a, b); }); }
template <class T> __device__ T warp_max(T x) { return butterfly(x, [](T a, T b) { return max(a, b); }); }
#endif
}
