namespace ws {
// The approximations of `fast_math`. Each has a bound on its relative error that holds for every input, so signs, zeros,
// infinities and NaN are as in Rust. None flushes a subnormal number.

// Unlike `__fdividef`, this scales a huge divisor, whose reciprocal would be flushed to zero.
__device__ inline float fast_div(float x, float y) {
    float quotient;
    asm("div.full.f32 %0, %1, %2;" : "=f"(quotient) : "f"(x), "f"(y));
    return quotient;
}
__device__ inline float fast_sqrt(float x) {
    float root;
    asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(x));
    return root;
}
__device__ inline float fast_tanh(float x) {
#if __CUDA_ARCH__ >= 750
    float result;
    asm("tanh.approx.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
#else
    return tanhf(x);
#endif
}
// `math::fast_exp2`, which alone does flush a subnormal result.
__device__ inline float fast_exp2(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}
// One instruction, for an `x` that cannot be subnormal.
__device__ inline float rsqrt_of_normal(float x) {
    float result;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

// The hardware's error is absolute near 1, where it would swamp the result, so a minimax polynomial takes over there.
__device__ inline float fast_log2(float x) {
    const float t = x - 1.0f, by_hardware = __log2f(x);
    const float ratio = fmaf(fmaf(fmaf(fmaf(0.29330257f, t, -0.365429f), t, 0.48087162f), t, -0.72132885f), t, 1.442695f);
    return fabsf(t) < 0.125f ? t * ratio : by_hardware;
}
__device__ inline float fast_ln(float x) { return fast_log2(x) * 0.6931472f; }
__device__ inline float fast_log10(float x) { return fast_log2(x) * 0.30103f; }

// Only a positive, finite base has a logarithm to scale.
__device__ inline float fast_pow(float x, float y) {
    if (y == 2.0f) return x * x;
    const float logarithm = fast_log2(x);
    return isfinite(logarithm) && isfinite(y) ? exp2f(y * logarithm) : powf(x, y);
}

// The sine of x - turns * pi, which is within about pi / 2 of zero, negated if the low bit of `odd` is set. The hardware's
// sine has an absolute error, so this is a minimax polynomial, adjusted to reach exactly 1 and never to pass it. Pi is in
// three parts, which keep the difference accurate near a zero.
__device__ inline float reduced_sin(float x, float turns, u32 odd) {
    const float r = fmaf(turns, -1.0780606e-14f, fmaf(turns, -1.5099579e-7f, fmaf(turns, -3.1415925f, x))), s = r * r;
    const float ratio = fmaf(fmaf(fmaf(fmaf(2.6040193e-6f, s, -1.98087815e-4f), s, 8.33305996e-3f), s, -0.166666612f), s, 1.0f);
    return __uint_as_float(__float_as_uint(r) ^ odd << 31) * ratio;
}
// Adding 1.5 * 2^23 rounds to an integer, and leaves that in the low bits. Large angles need the library's reduction.
__device__ inline float fast_sin(float x) {
    if (!(fabsf(x) <= 32768.0f)) return sinf(x);
    const float rounded = fmaf(x, 0.31830987f, 12582912.0f);
    return reduced_sin(x, rounded - 12582912.0f, __float_as_uint(rounded));
}
__device__ inline float fast_cos(float x) {
    if (!(fabsf(x) <= 32768.0f)) return cosf(x);
    const float rounded = fmaf(x, 0.31830987f, 0.5f) + 12582912.0f;
    return reduced_sin(x, rounded - 12582912.0f - 0.5f, __float_as_uint(rounded));
}
}
