#ifdef WS_WGMMA
namespace ws {
enum Format { F16, BF16 };

// One instruction, 64 x `Columns` x 16. Its operands must be spelt out, so each that is used is defined below.
template <Format F, int Columns, bool FromRegisters, bool Adds> struct Wgmma;

// Keeps the compiler from moving the uses of registers across a fence or a wait, of which it knows nothing.
template <int Words> __device__ __forceinline__ void pin(float* words) { WS_EACH(i, Words) asm volatile("" : "+f"(words[i])::"memory"); }

// Adds -0.0, which changes no number but gives each word one instruction that defines it.
template <int Words> __device__ __forceinline__ void settle(float* words) {
    WS_EACH(i, Words) asm volatile("add.f32 %0, %0, 0f80000000;" : "+f"(words[i]));
}

template <int Running> __device__ __forceinline__ void wait_for_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Running) : "memory");
}

// ptxas moves a wait to the top of its basic block, above the work that the product was meant to run beside. This ends the
// block, by a branch that is always taken, though no compiler can know that.
__device__ __forceinline__ void end_basic_block() {
    asm volatile("{ .reg .pred p; .reg .u32 sm; mov.u32 sm, %smid; setp.ne.u32 p, sm, 0xffffffff;"
                 "@p bra.uni onwards; wgmma.wait_group.sync.aligned 0; exit; onwards: }" ::: "memory");
}

// The matrix descriptor of a tile from (`outer`, `k`) on, where `outer` is a row of the left factor or a column of the right.
template <int Rows, int Columns, bool KMajor>
__device__ __forceinline__ u64 descriptor(Staged<Rows, Columns, KMajor> tile, u32 outer, u32 k) {
    constexpr u64 PITCH = Staged<Rows, Columns>::PITCH, LEADING = KMajor ? 16 : Rows * PITCH, SWIZZLE = PITCH == 128 ? 1 : PITCH == 64 ? 2 : 3;
    const u32 start = tile.address / 16 + (KMajor ? tile.unswizzled(outer, k) : tile.unswizzled(k, outer)) / 16;
    return (start + u32(LEADING / 16 << 16)) | (8 * PITCH / 16 << 32 | SWIZZLE << 62);
}

// Starts `sum += a * b`, or `=` unless `Adds`. `a` is a `Staged`, or points to a tile in registers.
template <Format F, int Rows, int Columns, int Depth, bool Adds, class A, class B>
__device__ __forceinline__ void product(u32 warpgroup, float* sum, A a, B b) {
    constexpr int STRIPS = Layout<Rows, Columns>::STRIPS;
    constexpr bool FROM_REGISTERS = sizeof(A) == sizeof(void*);
    u32 held[STRIPS * Depth / 4];
    if constexpr (FROM_REGISTERS) {
        WS_EACH(i, STRIPS * Depth / 4) {
            held[i] = a[i];
            asm volatile("" : "+r"(held[i])::"memory");
        }
    } else {
        a.address += warpgroup * (A::K_MAJOR ? a.unswizzled(64, 0) : a.unswizzled(0, 64));
    }
    if constexpr (Adds) pin<STRIPS * Columns / 2>(sum);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    WS_EACH(k, Depth / 16) WS_EACH(strip, STRIPS) {
        using First = Wgmma<F, Columns, FROM_REGISTERS, Adds>;
        using Later = Wgmma<F, Columns, FROM_REGISTERS, true>;
        float* part = sum + strip * Columns / 2;
        const u64 right = descriptor(b, 0, 16 * k);
        if constexpr (FROM_REGISTERS) {
            const u32* left = held + strip * Depth / 4 + 4 * k;
            k == 0 ? First::template run<0, !B::K_MAJOR>(part, left, right) : Later::template run<0, !B::K_MAJOR>(part, left, right);
        } else {
            const u64 left = descriptor(a, strip * DOWN * 16, 16 * k);
            k == 0 ? First::template run<!A::K_MAJOR, !B::K_MAJOR>(part, left, right)
                   : Later::template run<!A::K_MAJOR, !B::K_MAJOR>(part, left, right);
        }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
}
#endif
