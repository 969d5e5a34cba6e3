namespace ws {
// Ends the thread on the spot. The compiler may send a plain `return` to code that it shares with the other threads,
// to wait there for those that are waiting for this one.
__device__ __forceinline__ void exit_thread() {
#ifdef __CUDA_ARCH__
    asm volatile("exit;" ::: "memory");
#endif
}
}
