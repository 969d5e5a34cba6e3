// One access of `T`'s width. Only its own block sees shared memory, so the cheaper scope is enough there.
#define WS_ORDERED(ACCESS, BITS, REGISTER)                                                   \
    if (__isShared(p)) ACCESS(".cta.shared.b" BITS, REGISTER, "r"((u32)__cvta_generic_to_shared(p))); \
    else ACCESS(".gpu.global.b" BITS, REGISTER, "l"(__cvta_generic_to_global(p)))
#define WS_ANY_WIDTH(ACCESS)                                              \
    if constexpr (sizeof(T) == 1) { WS_ORDERED(ACCESS, "8", "r"); }       \
    else if constexpr (sizeof(T) == 2) { WS_ORDERED(ACCESS, "16", "r"); } \
    else if constexpr (sizeof(T) == 4) { WS_ORDERED(ACCESS, "32", "r"); } \
    else { WS_ORDERED(ACCESS, "64", "l"); }
#define WS_ACQUIRE(KIND, REGISTER, ADDRESS) asm volatile("ld.acquire" KIND " %0, [%1];" : "=" REGISTER(bits) : ADDRESS : "memory")
#define WS_RELEASE(KIND, REGISTER, ADDRESS) asm volatile("st.release" KIND " [%1], %0;" : : REGISTER(bits), ADDRESS : "memory")

namespace ws {
// A volatile access is a relaxed one: it is made each time, and past any cache that could be stale.
template <class T> __device__ T load_relaxed(const T* p) { return *(const volatile T*)p; }
template <class T> __device__ void store_relaxed(T* p, T x) { *(volatile T*)p = x; }

// `p` is not into local memory.
template <class T> __device__ __forceinline__ T load_acquire(const T* p) {
#ifdef __CUDA_ARCH__
    if (!__isShared(p) && !__isGlobal(p)) return *p; // A constant or an argument.
    decltype(to_bits(*p)) bits;
    WS_ANY_WIDTH(WS_ACQUIRE)
    return from_bits<T>(bits);
#else
    return load_relaxed(p);
#endif
}
template <class T> __device__ __forceinline__ void store_release(T* p, T x) {
#ifdef __CUDA_ARCH__
    const auto bits = to_bits(x);
    WS_ANY_WIDTH(WS_RELEASE)
#else
    store_relaxed(p, x);
#endif
}
}
