namespace ws {
// Rust's `-x`, `abs` and `copysign` change the sign bit and no other, of a NaN too. PTX's `neg` and `abs` give an
// unspecified NaN, so where a result's bits can be seen it is made from integers that the optimiser cannot trace.
// A kernel's own `to_bits` is hidden too: for sm_100 and later, NVRTC turns `bits | 1 << 63` into `neg(abs(x))`.
__device__ inline u32 hidden_bits(float x) { return opaque(__float_as_uint(x)); }
__device__ inline u64 hidden_bits(double x) { return opaque((u64)__double_as_longlong(x)); }
__device__ inline float negate(float x) { return __uint_as_float(hidden_bits(x) ^ (1u << 31)); }
__device__ inline double negate(double x) { return __longlong_as_double(hidden_bits(x) ^ (1ull << 63)); }
__device__ inline float magnitude(float x) { return __uint_as_float(hidden_bits(x) & ~(1u << 31)); }
__device__ inline double magnitude(double x) { return __longlong_as_double(hidden_bits(x) & ~(1ull << 63)); }
__device__ inline float with_sign(float x, float sign) {
    return __uint_as_float((hidden_bits(x) & ~(1u << 31)) | (hidden_bits(sign) & (1u << 31)));
}
__device__ inline double with_sign(double x, double sign) {
    return __longlong_as_double((hidden_bits(x) & ~(1ull << 63)) | (hidden_bits(sign) & (1ull << 63)));
}
}
