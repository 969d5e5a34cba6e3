namespace ws {
// Whether a thread of this launch has faulted, so that what a loop waits for may never come. Few iterations look.
__device__ __forceinline__ bool abandoned(Fault fault, u32& iterations) {
    return ++iterations % 256 == 0 && *(volatile u64*)&fault.record->latest == ~fault.tag;
}
}
