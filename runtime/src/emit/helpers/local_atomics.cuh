namespace ws {
// The GPU has no atomics on a thread's own memory, and needs none.
template <class T> __device__ T local_add(T* p, T x) {
    const T old = *p;
    *p = old + x;
    return old;
}
template <class T> __device__ T atomic_add(T* p, T x) { return __isLocal(p) ? local_add(p, x) : atomicAdd(p, x); }
}
