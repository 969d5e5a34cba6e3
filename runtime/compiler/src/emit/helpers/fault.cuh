namespace ws {
struct FaultRecord {
    u32 state, site, block[3], thread[3];
    u64 tag, words[56], latest;
};

template <class T> __device__ u64 word(T x) { return (u64)x & ~0ull >> (64 - 8 * sizeof(T)); }
__device__ inline u64 word(float x) { return __float_as_uint(x); }
__device__ inline u64 word(double x) { return __double_as_longlong(x); }

template <class... Words> __device__ WS_RECORD_INLINING bool record(Fault fault, u32 site, Words... words) {
    FaultRecord* r = fault.record;
    *(volatile u64*)&r->latest = ~fault.tag;
    if (*(volatile u32*)&r->state != 0 || atomicCAS(&r->state, 0u, 1u) != 0) return false;
    r->site = site;
    r->block[0] = blockIdx.x, r->block[1] = blockIdx.y, r->block[2] = blockIdx.z;
    r->thread[0] = threadIdx.x, r->thread[1] = threadIdx.y, r->thread[2] = threadIdx.z;
    r->tag = fault.tag;
    [[maybe_unused]] u64* next = r->words;
    ((*next++ = words), ...);
    return true;
}

// Reports that a check failed, with the values for its message. The caller then returns.
template <class... Values> __device__ __forceinline__ void fail(Fault fault, u32 site, Values... values) {
    record(fault, site, word(values)...);
}

// As `fail`, in a thread that runs several of the user's. It names the one at fault by its indices along one axis.
template <int Axis, class... Values>
__device__ __forceinline__ void fail_as(Fault fault, u32 site, u32 block, u32 thread, Values... values) {
    if (record(fault, site, word(values)...)) fault.record->block[Axis] = block, fault.record->thread[Axis] = thread;
}
}
