namespace ws {
struct alignas(128) TensorMap { u64 opaque[16]; };

// A place in the matrix at `data`, for the map of its `buffer`. No axis of a map reaches 2^30.
__device__ __forceinline__ uint3 coordinates(const void* buffer, const u16* data, u64 row, u64 column) {
    return make_uint3(min(column, 1ull << 30), min(row, 1ull << 30), ((u64)data - (u64)buffer) / 16);
}

__device__ __forceinline__ void arrive(u32 barrier, bool arrives = true) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p mbarrier.arrive.shared::cta.b64 _, [%0]; }" ::"r"(barrier), "r"((u32)arrives) : "memory");
}
__device__ __forceinline__ void wait(u32 barrier, u32 parity) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

// A ring of stages that one producer thread fills through TMA, and that the kernel's warps take in order. A stage has one
// barrier that says when it is full, and one that says when every warp has given it up. The ring keeps turning from one
// `open` to the next. With `Lag`, products may still be reading the step before the latest.
template <int Stages, int Lag, int Bytes> struct Pipeline {
    const u32 base, barriers;
    // The next stage to fill or to take, and how often the ring has turned.
    u32 head = 0, phase = 0;
    // The address of the stage that was taken last, and how many steps are still to come.
    u32 stage = 0, left = 0;
    // The barriers through which to give up that stage and the one before it, or 0 if they are not held.
    u32 latest = 0, earlier = 0;

    __device__ u32 full(u32 index) const { return barriers + 16 * index; }
    __device__ u32 empty(u32 index) const { return full(index) + 8; }
    __device__ __forceinline__ Pipeline(u32 base, u32 barriers) : base(base), barriers(barriers) {
        if (threadIdx.x == 0) WS_EACH(i, Stages) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full(i)) : "memory");
            asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(empty(i)), "n"(THREADS / 32) : "memory");
        }
    }
    __device__ __forceinline__ void advance() {
        if (++head == Stages) head = 0, phase ^= 1;
    }

    __device__ __forceinline__ void open(u32 steps) {
        close();
        left = steps;
    }
    __device__ __forceinline__ void next(bool has_step) {
        const u32 done = Lag ? earlier : latest;
        arrive(done, done != 0 && threadIdx.x % 32 == 0);
        earlier = latest, latest = 0;
        if (!has_step) return;
        wait(full(head), phase);
        __syncwarp();
        stage = base + head * Bytes, latest = empty(head), left--;
        advance();
    }
    // The producer copies every step, so those that nothing took are taken here.
    __device__ __forceinline__ void close() {
#pragma unroll 1
        while (left != 0) next(true);
        WS_EACH(i, Lag + 1) next(false);
    }

    __device__ __forceinline__ void claim() { wait(empty(head), phase ^ 1); }
    __device__ __forceinline__ void commit() {
        arrive(full(head));
        advance();
    }
    // Copies a window to `Offset` in the claimed stage. Its matrix is at `data`, in the `buffer` that `map` describes.
    template <int Rows, int Columns, int Offset>
    __device__ __forceinline__ void fetch(const TensorMap& map, const void* buffer, const u16* data, u64 row, u64 column) {
        constexpr int PANEL = Staged<Rows, Columns>::PANEL;
        const auto [x, y, start] = coordinates(buffer, data, row, column);
        asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(full(head)), "n"(2 * Rows * Columns) : "memory");
        WS_EACH(i, Columns / PANEL) {
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], [%1, {%3, %4, %5}], [%2];"
                         ::"r"(base + head * Bytes + Offset + 2 * i * Rows * PANEL), "l"(&map), "r"(full(head)), "r"(x + i * PANEL),
                         "r"(y), "r"(start) : "memory");
        }
    }
};

// Starts to store a tile through TMA, so that the next products need not wait for memory. Each warp has an outbox of two
// panels in the shared memory at `outboxes`, and fills one while the other leaves.
template <int Rows, int Columns>
__device__ __forceinline__ void send_tile(const u32* tile, u32 outboxes, const TensorMap& map, const void* buffer, const u16* data,
                                          u64 row, u64 column) {
    using L = Layout<Rows, Columns>;
    constexpr int PANELS = Columns / 64;
    const auto [x, y, start] = coordinates(buffer, data, row, column);
    const u32 lane = threadIdx.x % 32;
    WS_EACH(i, L::STRIPS * PANELS) {
        const Staged<16, 64> panel{outboxes + threadIdx.x / 32 * 4096 + i % 2 * 2048};
        // An earlier tile may have ended in either panel.
        if (i == 0) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
        if (i >= 2) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
        __syncwarp();
        WS_EACH(j, 4) {
            const u32* words = tile + 16 * i + 4 * j;
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(panel.at(lane % 16, lane / 16 * 8, 0, 16 * j)),
                         "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncwarp();
        if (lane == 0) {
            asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.tile.bulk_group [%0, {%2, %3, %4}], [%1];" ::"l"(&map), "r"(panel.address),
                         "r"(x + i % PANELS * 64), "r"(y + L::top(i / PANELS)), "r"(start) : "memory");
        }
        asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    }
}

// Shows every thread the pipelines' barriers, and parts the producers from the kernel's own threads, which take over most of
// their registers.
template <int Own, int Kept, bool Trades> __device__ __forceinline__ bool is_producer() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x >= THREADS) {
        if constexpr (Trades) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Kept));
        return true;
    }
    if constexpr (Trades) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Own));
    return false;
}

__device__ __forceinline__ bool leads(u32 producer) { return threadIdx.x == THREADS + 32 * producer; }
}
