namespace ws {
// Rust's `as` from a float to an integer: out of range gives the nearest limit, and NaN gives 0.
template <class T, class F> __device__ T saturate(F x) {
    constexpr bool is_signed = (T)-1 < (T)1;
    constexpr T highest = (T)(~0ull >> (64 - 8 * sizeof(T) + is_signed));
    constexpr T lowest = (T)~highest;
    return x >= (F)highest ? highest : x > (F)lowest ? (T)x : x == x ? lowest : (T)0;
}
}
