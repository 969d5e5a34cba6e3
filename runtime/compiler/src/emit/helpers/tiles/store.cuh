namespace ws {
__device__ __forceinline__ float element(const float* tile, int index) { return tile[index]; }
__device__ __forceinline__ u16 element(const u32* tile, int index) { return tile[index / 2] >> index % 2 * 16; }

// Writes the part of a tile that lies inside a matrix. Where that is aligned, a lane writes 8 or 16 bytes at a time.
template <int Rows, int Columns, class Word, class T>
__device__ __forceinline__ void store_tile(const Word* words, T* data, u64 rows, u64 columns, u64 row_stride, u64 column_stride,
                                           u64 row, u64 column) {
    using L = Layout<Rows, Columns>;
    constexpr int PAIRS = L::STRIPS * L::WIDTH / 4, RUN = sizeof(T) == 2 && L::WIDTH % 32 == 0 ? 8 : 2;
    const u32 height = clipped(rows, row, Rows), width = clipped(columns, column, Columns);
    if (height == 0 || width == 0) return;
    // This keeps pairs packed. The compiler would convert each half by itself, since one path needs them apart.
    Word tile[PAIRS * sizeof(T) / 2];
    WS_EACH(i, PAIRS * sizeof(T) / 2) {
        tile[i] = words[i];
        if constexpr (sizeof(T) == 2) asm("" : "+r"(tile[i]));
    }
    T* corner = data + row * row_stride + column * column_stride;
    if (column_stride != 1 || ((u64)corner / sizeof(T) | row_stride | width) % RUN != 0) {
        WS_EACH(i, 2 * PAIRS) {
            const u32 y = L::row(i / 2), x = L::column(i / 2) + i % 2;
            if (y < height && x < width) corner[y * row_stride + x * column_stride] = element(tile, i);
        }
    } else if constexpr (RUN == 2) {
        struct alignas(2 * sizeof(T)) Pair { T first, second; };
        WS_EACH(i, PAIRS) {
            const u32 y = L::row(i), x = L::column(i);
            if (y < height && x < width) *(Pair*)(corner + y * row_stride + x) = {element(tile, 2 * i), element(tile, 2 * i + 1)};
        }
    } else {
        // The four lanes of a row transpose four pairs each, which leaves each with eight neighbours.
        WS_EACH(i, PAIRS / 4) {
            const int first = i / 2 * 8 + i % 2;
            u32 run[4];
            WS_EACH(j, 4) run[j] = tile[first + 2 * j];
            WS_EACH(bit, 2) WS_EACH(j, 4) if (!(j >> bit & 1)) {
                u32 &low = run[j], &high = run[j + (1 << bit)];
                const bool is_high = threadIdx.x >> bit & 1;
                const u32 other = __shfl_xor_sync(~0u, is_high ? low : high, 1 << bit);
                low = is_high ? other : low, high = is_high ? high : other;
            }
            const u32 y = L::row(first), x = L::column(first) + threadIdx.x % 4 * 6;
            if (y < height && x < width) *(uint4*)(corner + y * row_stride + x) = make_uint4(run[0], run[1], run[2], run[3]);
        }
    }
}
}
