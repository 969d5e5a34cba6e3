namespace ws {
// Stores `change(*p)` atomically, and gives the old value. Bits are compared, since a NaN equals nothing.
template <class T, class Change> __device__ T atomic_update(T* p, Change change) {
    auto old = to_bits(*(volatile T*)p);
    while (true) {
        const auto next = to_bits(change(from_bits<T>(old)));
        const auto seen = next == old ? old : atomicCAS((decltype(old)*)p, old, next);
        if (seen == old) return from_bits<T>(old);
        old = seen;
    }
}
// Outside shared memory, the hardware's addition flushes subnormal numbers to zero. That cannot matter to an `x` of 2^-100
// or more: a subnormal `*p` is rounded away, and the sum is zero or normal. A smaller `x` seldom changes `*p`, and then
// costs only a load.
__device__ __forceinline__ float atomic_add(float* p, float x) {
    if (__isShared(p) || !(fabsf(x) < 0x1p-100f)) return atomicAdd(p, x);
    return atomic_update(p, [x](float y) { return y + x; });
}
__device__ inline float atomic_min(float* p, float x) { return atomic_update(p, [x](float y) { return fminf(y, x); }); }
__device__ inline float atomic_max(float* p, float x) { return atomic_update(p, [x](float y) { return fmaxf(y, x); }); }
__device__ inline double atomic_min(double* p, double x) { return atomic_update(p, [x](double y) { return fmin(y, x); }); }
__device__ inline double atomic_max(double* p, double x) { return atomic_update(p, [x](double y) { return fmax(y, x); }); }
__device__ inline double atomic_exchange(double* p, double x) { return from_bits<double>(atomicExch((u64*)p, to_bits(x))); }
}
