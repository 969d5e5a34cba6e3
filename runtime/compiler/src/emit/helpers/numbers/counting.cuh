namespace ws {
// Loop steps that stop at the bound, where `i += step` could wrap around.
template <class T> __device__ bool step_up(T& i, u64 step, T last) {
    if ((u64)last - (u64)i < step) return false;
    i = (T)((u64)i + step);
    return true;
}
template <class T> __device__ bool step_down(T& i, T first) {
    if (i <= first) return false;
    --i;
    return true;
}
template <class T> __device__ T next(T i, u64 step, T end) {
    return (u64)end - (u64)i > step ? (T)((u64)i + step) : end;
}
}
