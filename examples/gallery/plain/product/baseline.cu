constexpr int TILE = 32;
constexpr int BIG_TILE = 128;
constexpr int PATCH = 8;
constexpr int DEPTH = 8;
constexpr int PATCHES = (BIG_TILE / PATCH) * (BIG_TILE / PATCH);

extern "C" __global__ void
naive_product(const float* __restrict__ a, const float* __restrict__ b, float* c, int m, int n, int k) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < m && col < n) {
        float sum = 0.0f;
        for (int i = 0; i < k; i++) {
            sum += a[row * k + i] * b[i * n + col];
        }
        c[row * n + col] = sum;
    }
}

extern "C" __global__ void __launch_bounds__(TILE * TILE)
tiled_product(const float* __restrict__ a, const float* __restrict__ b, float* c, int m, int n, int k) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int y = threadIdx.y, x = threadIdx.x;
    int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
    float sum = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0.0f;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; i++) {
            sum += a_tile[y][i] * b_tile[i][x];
        }
        __syncthreads();
    }
    if (row < m && col < n) {
        c[row * n + col] = sum;
    }
}

extern "C" __global__ void __launch_bounds__(PATCHES, 2)
register_product(const float* __restrict__ a, const float* __restrict__ b, float* c, int m, int n, int k) {
    __shared__ float a_tile[DEPTH][BIG_TILE + 4];
    __shared__ float b_tile[DEPTH][BIG_TILE];
    int t = threadIdx.x;
    int top = blockIdx.y * BIG_TILE, left = blockIdx.x * BIG_TILE;
    int y = t / (BIG_TILE / PATCH) * PATCH, x = t % (BIG_TILE / PATCH) * PATCH;
    float sums[PATCH][PATCH] = {};
    for (int start = 0; start < k; start += DEPTH) {
#pragma unroll
        for (int step = 0; step < BIG_TILE * DEPTH / PATCHES; step++) {
            int item = step * PATCHES + t;
            int row = item / DEPTH, d = item % DEPTH;
            a_tile[d][row] = top + row < m && start + d < k ? a[(top + row) * k + start + d] : 0.0f;
            d = item / BIG_TILE;
            int col = item % BIG_TILE;
            b_tile[d][col] = start + d < k && left + col < n ? b[(start + d) * n + left + col] : 0.0f;
        }
        __syncthreads();
#pragma unroll
        for (int d = 0; d < DEPTH; d++) {
#pragma unroll
            for (int i = 0; i < PATCH; i++) {
#pragma unroll
                for (int j = 0; j < PATCH; j++) {
                    sums[i][j] += a_tile[d][y + i] * b_tile[d][x + j];
                }
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < PATCH; i++) {
#pragma unroll
        for (int j = 0; j < PATCH; j++) {
            int row = top + y + i, col = left + x + j;
            if (row < m && col < n) {
                c[row * n + col] = sums[i][j];
            }
        }
    }
}
