namespace ws {
// Adjacent numbers that one instruction loads or stores, as with float4.
template <class T, int N> struct alignas(sizeof(T) * N) Wide { T at[N]; };
}
