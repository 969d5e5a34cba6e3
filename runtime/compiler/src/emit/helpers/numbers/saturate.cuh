namespace ws {
// Rust's `as` from a float to an integer: out of range gives the nearest limit, and NaN gives 0.
template <class T, class F> __device__ T saturate(F x) {
    constexpr bool is_signed = (T)-1 < (T)1;
    constexpr T highest = (T)(~0ull >> (64 - 8 * sizeof(T) + is_signed));
    constexpr T lowest = (T)~highest;
    return x >= (F)highest ? highest : x > (F)lowest ? (T)x : x == x ? lowest : (T)0;
}
#ifdef __CUDA_ARCH__
// From a `float` to 32 bits, the hardware's conversion has just that meaning.
template <> __device__ inline u32 saturate<u32, float>(float x) {
    u32 result;
    asm("cvt.rzi.u32.f32 %0, %1;" : "=r"(result) : "f"(x));
    return result;
}
template <> __device__ inline i32 saturate<i32, float>(float x) {
    i32 result;
    asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(result) : "f"(x));
    return result;
}
#endif
}
