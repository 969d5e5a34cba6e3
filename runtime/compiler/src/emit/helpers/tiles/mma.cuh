#ifndef WS_WGMMA
namespace ws {
enum Format { F16, BF16 };

// Four 8 x 8 matrices from (`outer + further`, `k`) on, where `outer` is a row of the left factor or a column of the right one.
// Bit `OuterBit` of a matrix's number moves it along `outer`, and the other bit along `k`. `further` and `k` are constants.
template <int OuterBit, bool Apart, class Tile>
__device__ __forceinline__ void load_fragment(u32* to, Tile tile, u32 outer, u32 further, u32 k) {
    const u32 lane = threadIdx.x % 32, own_outer = outer + (lane >> (3 + OuterBit) & 1) * 8, own_k = (lane >> (4 - OuterBit) & 1) * 8;
    if constexpr (Tile::K_MAJOR) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(tile.at(own_outer + lane % 8, own_k, further, k)) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(tile.template at<Apart>(own_k + lane % 8, own_outer, k, further)) : "memory");
    }
}

#define WS_MMA(type) asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 " \
                         "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
                         : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) \
                         : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
template <Format F> __device__ __forceinline__ void mma(float* sum, const u32* a, const u32* b) {
    if constexpr (F == F16) WS_MMA("f16"); else WS_MMA("bf16");
}

// `sum += a * b`, or `=` unless `Adds`. `a` is a `Staged`, or points to a tile in registers.
template <Format F, int Rows, int Columns, int Depth, bool Adds, class A, class B>
__device__ __forceinline__ void product(u32, float* sum, A a, B b) {
    using L = Layout<Rows, Columns>;
    if constexpr (!Adds) WS_EACH(i, L::STRIPS * L::WIDTH / 2) sum[i] = 0;
    WS_EACH(k, Depth / 16) {
        u32 left[L::STRIPS][4], right[4];
        WS_EACH(strip, L::STRIPS) {
            if constexpr (sizeof(A) == sizeof(void*)) WS_EACH(i, 4) left[strip][i] = a[strip * Depth / 4 + 4 * k + i];
            else load_fragment<0, (DOWN & (DOWN - 1)) == 0>(left[strip], a, L::top(0), strip * DOWN * 16, 16 * k);
        }
        WS_EACH(j, L::WIDTH / 16) {
            load_fragment<1, ACROSS == 1 || (L::WIDTH & (L::WIDTH - 1)) == 0>(right, b, L::left(), 16 * j, 16 * k);
            WS_EACH(strip, L::STRIPS) WS_EACH(half, 2) {
                mma<F>(sum + strip * L::WIDTH / 2 + 8 * j + 4 * half, left[strip], right + 2 * half);
            }
        }
    }
}

// Each product is done when it returns.
__device__ inline void end_basic_block() {}
template <int Running> __device__ void wait_for_products() {}
template <int Words> __device__ void pin(float*) {}
template <int Words> __device__ void settle(float*) {}
}
#endif
