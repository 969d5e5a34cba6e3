namespace ws {
// A pointer into the parameters, with its origin hidden. A load through it then goes to the L1 cache and not to the constant
// bank, which would serve the lanes of a warp one address at a time.
template <class T> __device__ const T* cached(const T* pointer) {
#ifdef __CUDA_ARCH__
    asm("" : "+l"(pointer));
#endif
    return pointer;
}
}
