namespace ws {
// Arithmetic on two f16s or bf16s in one word. Each result is rounded once, and every NaN comes out as 0x7FFF.

// a * b + c if a float holds it, or else its odd neighbour. That is never a tie, so it rounds on as the exact result would.
// The product of two halves is exact in a double, and Knuth's two-sum gives what the addition lost.
__device__ inline float fma_to_odd(float a, float b, float c) {
    const double product = (double)a * b, sum = product + c, of_c = sum - product;
    const float nearest = (float)sum;
    const double lost = (sum - nearest) + ((product - (sum - of_c)) + (c - of_c));
    const u32 bits = __float_as_uint(nearest);
    if (lost == 0 || (bits & 0x7F800000) == 0x7F800000) return nearest;
    return __uint_as_float((bits - ((lost < 0) == (bits >> 31 == 0))) | 1);
}

// Where a GPU lacks the instruction, each half goes through a float. That has over twice a half's digits, so rounding a
// sum or product to it first changes nothing.
#define WS_IN_FLOATS(op, T, result) \
    __device__ inline u32 op##_##T##x2(u32 x, u32 y, u32 z = 0) { \
        u32 both = 0; \
        for (int shift = 0; shift < 32; shift += 16) { \
            [[maybe_unused]] const float a = from_##T(x >> shift), b = from_##T(y >> shift), c = from_##T(z >> shift); \
            both |= (u32)to_##T(result) << shift; \
        } \
        return both; \
    }
// Without `.rn`, ptxas may fuse a product with a sum.
#define WS_BINARY(op, T, rounding) \
    __device__ inline u32 op##_##T##x2(u32 a, u32 b) { \
        u32 both; \
        asm(#op rounding "." #T "x2 %0, %1, %2;" : "=r"(both) : "r"(a), "r"(b)); \
        return both; \
    }
#define WS_FMA(T) \
    __device__ inline u32 fma_##T##x2(u32 a, u32 b, u32 c) { \
        u32 both; \
        asm("fma.rn." #T "x2 %0, %1, %2, %3;" : "=r"(both) : "r"(a), "r"(b), "r"(c)); \
        return both; \
    }

#if __CUDA_ARCH__ >= 530
WS_BINARY(add, f16, ".rn") WS_BINARY(sub, f16, ".rn") WS_BINARY(mul, f16, ".rn") WS_FMA(f16)
#else
WS_IN_FLOATS(add, f16, a + b) WS_IN_FLOATS(sub, f16, a - b) WS_IN_FLOATS(mul, f16, a * b)
WS_IN_FLOATS(fma, f16, fma_to_odd(a, b, c))
#endif

#if __CUDA_ARCH__ >= 800
WS_BINARY(min, f16, "") WS_BINARY(max, f16, "") WS_BINARY(min, bf16, "") WS_BINARY(max, bf16, "") WS_FMA(bf16)
#else
WS_IN_FLOATS(min, f16, fminf(a, b)) WS_IN_FLOATS(max, f16, fmaxf(a, b))
WS_IN_FLOATS(min, bf16, fminf(a, b)) WS_IN_FLOATS(max, bf16, fmaxf(a, b))
WS_IN_FLOATS(fma, bf16, fma_to_odd(a, b, c))
#endif

#if __CUDA_ARCH__ >= 900
WS_BINARY(add, bf16, ".rn") WS_BINARY(sub, bf16, ".rn") WS_BINARY(mul, bf16, ".rn")
#elif __CUDA_ARCH__ >= 800
// The constants are pairs of 1, of -1 and of -0.
__device__ inline u32 add_bf16x2(u32 a, u32 b) { return fma_bf16x2(a, 0x3F803F80, b); }
__device__ inline u32 sub_bf16x2(u32 a, u32 b) { return fma_bf16x2(b, 0xBF80BF80, a); }
__device__ inline u32 mul_bf16x2(u32 a, u32 b) { return fma_bf16x2(a, b, 0x80008000); }
#else
WS_IN_FLOATS(add, bf16, a + b) WS_IN_FLOATS(sub, bf16, a - b) WS_IN_FLOATS(mul, bf16, a * b)
#endif
}
