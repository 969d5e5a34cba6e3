namespace ws {
// Signed overflow is undefined in C++, so these work on unsigned numbers.
template <class T> __device__ T wrapping_add(T a, T b) { return (T)((u64)a + (u64)b); }
template <class T> __device__ T wrapping_sub(T a, T b) { return (T)((u64)a - (u64)b); }
template <class T> __device__ T wrapping_mul(T a, T b) { return (T)((u64)a * (u64)b); }
template <class T> __device__ T wrapping_neg(T a) { return (T)(0 - (u64)a); }
}
