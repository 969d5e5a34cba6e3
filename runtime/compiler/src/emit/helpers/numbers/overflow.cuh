namespace ws {
template <class T> __device__ bool is_negative(T x) { return x < 1 && x != 0; }
template <class T> __device__ constexpr T highest() { return (T)(~0ull >> (64 - 8 * sizeof(T) + ((T)-1 < (T)1))); }
template <class T> __device__ constexpr T lowest() { return (T)~highest<T>(); }

// These compare with the room that is left, and never look at a wrapped result: given `a + i < a` in a loop over i,
// NVRTC 13.0 ends the loop after one pass.
template <class T> __device__ bool add_overflows(T a, T b) {
    return is_negative(b) ? a < lowest<T>() - b : a > highest<T>() - b;
}
template <class T> __device__ bool sub_overflows(T a, T b) {
    return is_negative(b) ? a > highest<T>() + b : a < lowest<T>() + b;
}

template <class T> __device__ bool mul_overflows(T a, T b) { return (u64)a * (u64)b != (u64)wrapping_mul(a, b); }
__device__ inline bool mul_overflows(u64 a, u64 b) { return __umul64hi(a, b) != 0; }
__device__ inline bool mul_overflows(i64 a, i64 b) { return __mul64hi(a, b) != wrapping_mul(a, b) >> 63; }
}
