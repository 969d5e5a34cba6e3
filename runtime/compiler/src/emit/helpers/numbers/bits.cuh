namespace ws {
// A number's bits in a register, and back.
template <class T> __device__ auto to_bits(T x) {
    if constexpr (sizeof(T) == 8) return (u64)x;
    else return (u32)x;
}
__device__ inline u32 to_bits(float x) { return __float_as_uint(x); }
__device__ inline u64 to_bits(double x) { return __double_as_longlong(x); }
template <class T> __device__ T from_bits(u64 bits) { return (T)bits; }
template <> __device__ inline float from_bits<float>(u64 bits) { return __uint_as_float((u32)bits); }
template <> __device__ inline double from_bits<double>(u64 bits) { return __longlong_as_double(bits); }
}
