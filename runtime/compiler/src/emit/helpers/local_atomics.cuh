namespace ws {
// The GPU has no atomics on a thread's own memory, and needs none.
template <class T> __device__ T local_exchange(T* p, T x) {
    const T old = *p;
    *p = x;
    return old;
}
template <class T> __device__ T local_add(T* p, T x) { return local_exchange(p, *p + x); }
template <class T> __device__ T local_and(T* p, T x) { return local_exchange(p, *p & x); }
template <class T> __device__ T local_or(T* p, T x) { return local_exchange(p, *p | x); }
template <class T> __device__ T local_xor(T* p, T x) { return local_exchange(p, *p ^ x); }
template <class T> __device__ T local_min(T* p, T x) { return local_exchange(p, x < *p ? x : *p); }
template <class T> __device__ T local_max(T* p, T x) { return local_exchange(p, x > *p ? x : *p); }
__device__ inline float local_min(float* p, float x) { return local_exchange(p, fminf(*p, x)); }
__device__ inline float local_max(float* p, float x) { return local_exchange(p, fmaxf(*p, x)); }
__device__ inline double local_min(double* p, double x) { return local_exchange(p, fmin(*p, x)); }
__device__ inline double local_max(double* p, double x) { return local_exchange(p, fmax(*p, x)); }
__device__ inline u32 local_inc(u32* p, u32 x) { return local_exchange(p, *p >= x ? 0 : *p + 1); }
__device__ inline u32 local_dec(u32* p, u32 x) { return local_exchange(p, *p == 0 || *p > x ? x : *p - 1); }
template <class T> __device__ T local_swap_if(T* p, T expected, T x) { return local_exchange(p, *p == expected ? x : *p); }
}
