namespace ws {
// The low bits of x. For 16 of them, the empty asm keeps the compiler from making a 16-bit negation of whatever gave
// x: ptxas 13.0 widens that without wrapping it, so that -(-32768) compares as positive.
template <class T> __device__ T wrap(u64 x) {
    if constexpr (sizeof(T) == 2) {
        u32 low = (u32)x;
        asm("" : "+r"(low));
        return (T)low;
    } else {
        return (T)x;
    }
}

// Signed overflow is undefined in C++, so these work on unsigned numbers.
template <class T> __device__ T wrapping_add(T a, T b) { return wrap<T>((u64)a + (u64)b); }
template <class T> __device__ T wrapping_sub(T a, T b) { return wrap<T>((u64)a - (u64)b); }
template <class T> __device__ T wrapping_mul(T a, T b) { return wrap<T>((u64)a * (u64)b); }
template <class T> __device__ T wrapping_neg(T a) { return wrap<T>(0 - (u64)a); }
}
