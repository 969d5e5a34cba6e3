namespace ws {
// `sum` plus the dot product of the four bytes of `a` and of `b`, wrapping.
__device__ inline u32 dp4a(u32 a, u32 b, u32 sum) {
#if __CUDA_ARCH__ >= 610
    asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int shift = 0; shift < 32; shift += 8) sum += (u8)(a >> shift) * (u8)(b >> shift);
#endif
    return sum;
}
__device__ inline i32 dp4a(i32 a, i32 b, i32 sum) {
#if __CUDA_ARCH__ >= 610
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
#else
    for (int shift = 0; shift < 32; shift += 8) sum = (u32)sum + (u32)((i8)(a >> shift) * (i8)(b >> shift));
#endif
    return sum;
}
}
