#define WS_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

namespace ws {
// A tile in registers is cut into strips of 16 rows, which the warps take in turn. Within a strip, each lane holds pairs of
// neighbours where the tensor cores put them. Without wgmma, the warps may also share out the columns.
#ifdef WS_WGMMA
constexpr int ACROSS = 1;
#else
constexpr int ACROSS = WS_WARPS_ACROSS;
#endif
constexpr int THREADS = WS_TILE_THREADS, DOWN = THREADS / 32 / ACROSS;

template <int Rows, int Columns> struct Layout {
    static constexpr int STRIPS = Rows / 16 / DOWN, WIDTH = Columns / ACROSS;
    // The corner of one of this warp's strips.
    __device__ static u32 top(u32 strip) { return (strip * DOWN + threadIdx.x / 32 % DOWN) * 16; }
    __device__ static u32 left() { return threadIdx.x / 32 / DOWN % ACROSS * WIDTH; }
    __device__ static u32 row(u32 pair) { return top(pair / (WIDTH / 4)) + pair % 2 * 8 + threadIdx.x % 32 / 4; }
    __device__ static u32 column(u32 pair) { return left() + pair % (WIDTH / 4) / 2 * 8 + threadIdx.x % 4 * 2; }
};

// A tile in shared memory is panels of up to 64 columns. The 16-byte chunks of each row are swizzled, as TMA writes them,
// so that the rows of a chunk lie in different banks. It is K-major if its rows run along the sum of a product.
template <int Rows, int Columns, bool KMajor = true> struct Staged {
    static constexpr int PANEL = Columns % 64 == 0 ? 64 : Columns % 32 == 0 ? 32 : 16, PITCH = 2 * PANEL;
    static constexpr bool K_MAJOR = KMajor;
    u32 address;

    __device__ static u32 unswizzled(u32 row, u32 column) { return (column / PANEL * Rows + row) * PITCH + column % PANEL * 2; }
    __device__ u32 at(u32 row, u32 column) const {
        return address + (column / PANEL * Rows + row) * PITCH + ((column / 8 ^ row * PITCH / 128) % (PANEL / 8)) * 16;
    }
    // `at(row + down, column + right)` for constant steps, in a form that leaves one or two instructions for each. `down` is a
    // multiple of 8, which keeps the swizzle. `Apart` says that `column` and `right` have no bit in common.
    template <bool Apart = true> __device__ u32 at(u32 row, u32 column, u32 down, u32 right) const {
        if constexpr (!Apart) return at(row, column + right) + down * PITCH;
        u32 first = at(row, column);
        asm("" : "+r"(first));
        return (first ^ right % PANEL * 2) + (right / PANEL * Rows + down) * PITCH;
    }
};

// How much of `size` items from `start` on lies within `len`.
__device__ __forceinline__ u32 clipped(u64 len, u64 start, u32 size) { return start < len ? min(len - start, (u64)size) : 0; }

// The shuffle shows the compiler that this is the same in the whole warp, so that it can stay in a uniform register.
__device__ __forceinline__ u32 warpgroup() { return THREADS == 128 ? 0 : __shfl_sync(~0u, threadIdx.x / 128, 0); }

// Waits until this thread's tiles have gone from its outbox to memory.
__device__ __forceinline__ void flush() {
#ifdef WS_OUTBOX
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
#endif
}

// A barrier for the kernel's own threads.
__device__ __forceinline__ void sync_block() {
    flush();
    asm volatile("barrier.sync 1, %0;" ::"n"(THREADS) : "memory");
}

__device__ __forceinline__ u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
}
