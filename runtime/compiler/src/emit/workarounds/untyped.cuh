namespace ws {
// The same address, without what the optimiser knows of the structs there. NVRTC assumes that an access which starts in
// one field of a struct cannot reach an earlier field of the next such struct. The addition costs no instruction.
template <class T> __device__ T* untyped(T* p) { return (T*)((const u8*)p + opaque(0u)); }
}
