namespace ws {
// Starts this thread's copies of an aligned window, of which `height` x `width` elements exist. `Whole` says that all do.
template <bool Whole, int Rows, int Columns>
__device__ __forceinline__ void copy_async(Staged<Rows, Columns> to, u64 corner, u64 row_stride, u32 height, u32 width) {
    constexpr int EACH_ROW = Columns / 8, CHUNKS = Rows * EACH_ROW;
    // If so, a thread keeps to one column of chunks, and its addresses are evenly spaced.
    constexpr bool IS_REGULAR = THREADS % (8 * EACH_ROW) == 0;
    u64 from = 0;
    WS_EACH(i, (CHUNKS + THREADS - 1) / THREADS) {
        const u32 chunk = threadIdx.x % THREADS + (IS_REGULAR ? 0 : i * THREADS), down = IS_REGULAR ? i * THREADS / EACH_ROW : 0;
        const u32 y = chunk / EACH_ROW, x = chunk % EACH_ROW * 8;
        if (CHUNKS % THREADS != 0 && y + down >= Rows) break;
        const u32 bytes = Whole ? 16 : y + down < height && x < width ? 2 * min(width - x, 8u) : 0;
        from = IS_REGULAR && i > 0 ? from + 2 * THREADS / EACH_ROW * row_stride : corner + 2 * (y * row_stride + x);
        asm("" : "+l"(from));
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to.at(y, x, down, 0)), "l"(from), "r"(bytes) : "memory");
    }
}

// Neighbouring warpgroups share the schedulers.
__device__ __forceinline__ bool copies_late(u32 warpgroup) { return warpgroup % 2; }

// A ring of stages that all the block's threads fill. Each step commits one group of copies, even an empty one, so the
// groups since a step's own can be counted. With `Lag`, products may still be reading the step before the latest.
template <int Stages, int Lag, int Bytes> struct Pipeline {
    static constexpr int AHEAD = Stages - 1 - Lag;
    const u32 base;
    // The addresses of the stages that were taken and claimed last.
    u32 stage = 0, filling = 0;
    u32 steps = 0, claimed = 0;

    __device__ Pipeline(u32 base) : base(base) {}
    __device__ u32 after(u32 address) const { return address == base + (Stages - 1) * Bytes ? base : address + Bytes; }

    __device__ __forceinline__ void open(u32 count) {
        close();
        sync_block();
        steps = count, claimed = 0, stage = filling = base + (Stages - 1) * Bytes;
    }
    __device__ __forceinline__ void close() {
        if (claimed != 0) asm volatile("cp.async.wait_all;" ::: "memory");
        claimed = 0;
    }
    __device__ __forceinline__ void next(bool has_step) {
        if (!has_step) return;
        asm volatile("cp.async.wait_group %0;" ::"n"(AHEAD > 0 ? AHEAD - 1 : 0) : "memory");
#ifdef WS_WGMMA
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
        sync_block();
        stage = after(stage);
    }
    __device__ __forceinline__ u32 claim() {
        const u32 step = claimed;
        filling = after(filling), claimed = min(step + 1, steps);
        return step;
    }
    __device__ __forceinline__ void commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

    // Copies a window to `Offset` in the claimed stage, 16 bytes at a time, with zeros for what lies outside the matrix.
    template <int Rows, int Columns, int Offset>
    __device__ __forceinline__ void fetch(const u16* data, u64 rows, u64 columns, u64 row_stride, u64 column_stride, u64 row, u64 column) {
        constexpr int EACH_ROW = Columns / 8, CHUNKS = Rows * EACH_ROW;
        const Staged<Rows, Columns> to{filling + Offset};
        const u64 corner = (u64)data + 2 * (row * row_stride + column * column_stride);
        const bool is_aligned = column_stride == 1 && (corner | 2 * row_stride) % 16 == 0 && __isGlobal(data);
        // The usual case takes one branch.
        const bool is_whole = (rows >= Rows) & (row <= rows - Rows) & (columns >= Columns) & (column <= columns - Columns);
        if (__builtin_expect(is_aligned & is_whole, 1)) return copy_async<true>(to, corner, row_stride, Rows, Columns);
        const u32 height = clipped(rows, row, Rows), width = clipped(columns, column, Columns);
        if (is_aligned) return copy_async<false>(to, corner, row_stride, height, width);
#pragma unroll 1
        for (u32 chunk = threadIdx.x % THREADS; chunk < CHUNKS; chunk += THREADS) {
            const u32 y = chunk / EACH_ROW, x = chunk % EACH_ROW * 8;
            u32 words[4] = {};
            u64 from = corner + 2 * (y * row_stride + x * column_stride);
            // Otherwise this rare path holds registers all through the kernel's loop.
            asm volatile("" : "+l"(from));
            WS_EACH(i, 8) if (y < height && x + i < width) words[i / 2] |= (u32)*(const u16*)(from + 2 * i * column_stride) << i % 2 * 16;
            asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(to.at(y, x)), "r"(words[0]), "r"(words[1]), "r"(words[2]),
                         "r"(words[3]) : "memory");
        }
    }
};
}
