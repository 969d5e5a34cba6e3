namespace ws {
// x, without what the optimiser knows of it. NVRTC 13.0 miscompiles comparisons such as `a + i < a` in a loop over i.
template <class T> __device__ T opaque(T x) {
    if constexpr (sizeof(T) == 8) {
#ifdef __CUDA_ARCH__
        asm("" : "+l"(x));
#endif
        return x;
    } else {
        u32 wide = (u32)x;
        asm("" : "+r"(wide));
        return (T)wide;
    }
}
}
