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
__device__ inline float atomic_min(float* p, float x) { return atomic_update(p, [x](float y) { return fminf(y, x); }); }
__device__ inline float atomic_max(float* p, float x) { return atomic_update(p, [x](float y) { return fmaxf(y, x); }); }
__device__ inline double atomic_min(double* p, double x) { return atomic_update(p, [x](double y) { return fmin(y, x); }); }
__device__ inline double atomic_max(double* p, double x) { return atomic_update(p, [x](double y) { return fmax(y, x); }); }
__device__ inline double atomic_exchange(double* p, double x) { return from_bits<double>(atomicExch((u64*)p, to_bits(x))); }
}
