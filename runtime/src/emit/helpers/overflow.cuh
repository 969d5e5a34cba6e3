namespace ws {
template <class T> __device__ bool is_negative(T x) { return x < 1 && x != 0; }
template <class T> __device__ bool add_overflows(T a, T b) { return (wrapping_add(a, b) < a) != is_negative(b); }
template <class T> __device__ bool sub_overflows(T a, T b) { return (wrapping_sub(a, b) > a) != is_negative(b); }
template <class T> __device__ bool mul_overflows(T a, T b) { return (u64)a * (u64)b != (u64)wrapping_mul(a, b); }
__device__ inline bool mul_overflows(u64 a, u64 b) { return __umul64hi(a, b) != 0; }
__device__ inline bool mul_overflows(i64 a, i64 b) { return __mul64hi(a, b) != wrapping_mul(a, b) >> 63; }
}
