namespace ws {
__device__ inline u16 local_add_f16(u16* p, u16 x) {
    const u16 old = *p;
    *p = to_f16(from_f16(old) + from_f16(x));
    return old;
}
__device__ inline u16 local_add_bf16(u16* p, u16 x) {
    const u16 old = *p;
    *p = to_bf16(from_bf16(old) + from_bf16(x));
    return old;
}
// Adding -0.0 to the other half of the word would be faster, but would change it wherever its bits spell a NaN.
__device__ inline u16 atomic_add_f16(u16* p, u16 x) {
#ifdef __CUDA_ARCH__
    u16 old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;" : "=h"(old) : "l"(p), "h"(x) : "memory");
    return old;
#else
    return local_add_f16(p, x);
#endif
}
__device__ inline u16 atomic_add_bf16(u16* p, u16 x) {
#if __CUDA_ARCH__ >= 900
    u16 old;
    asm volatile("atom.add.noftz.bf16 %0, [%1], %2;" : "=h"(old) : "l"(p), "h"(x) : "memory");
    return old;
#elif defined(__CUDA_ARCH__)
    for (u16 old = *(volatile u16*)p, seen;; old = seen) {
        const u16 sum = to_bf16(from_bf16(old) + from_bf16(x));
        asm volatile("atom.cas.b16 %0, [%1], %2, %3;" : "=h"(seen) : "l"(p), "h"(old), "h"(sum) : "memory");
        if (seen == old) return old;
    }
#else
    return local_add_bf16(p, x);
#endif
}
}
