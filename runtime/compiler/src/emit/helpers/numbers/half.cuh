namespace ws {
// An f16 or a bf16 is held as its bits. Rounding is to nearest, with ties to even.
__device__ inline float from_f16(u16 x) {
#ifdef __CUDA_ARCH__
    float y;
    asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x));
    return y;
#else
    return __builtin_bit_cast(_Float16, x);
#endif
}
__device__ inline u16 to_f16(float x) {
#ifdef __CUDA_ARCH__
    u16 y;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x));
    return y;
#else
    return x != x ? 0x7FFF : __builtin_bit_cast(u16, (_Float16)x);
#endif
}
__device__ inline float from_bf16(u16 x) { return __uint_as_float((u32)x << 16); }
__device__ inline u16 to_bf16(float x) {
#if __CUDA_ARCH__ >= 800
    u16 y;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y) : "f"(x));
    return y;
#else
    const u32 bits = __float_as_uint(x);
    return x != x ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}
}
