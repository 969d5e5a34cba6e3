// Every baseline is given all the arrays of its case, so the merges have an input that they do not use.

constexpr int TILE = 512;

__device__ void order(unsigned* keys, int n, int i, int mask) {
    int partner = i ^ mask;
    if (i < partner && partner < n) {
        unsigned first = keys[i], second = keys[partner];
        if (first > second) {
            keys[i] = second;
            keys[partner] = first;
        }
    }
}

extern "C" __global__ void __launch_bounds__(TILE)
sort_tiles(const unsigned* __restrict__ input, unsigned* keys, int n) {
    __shared__ unsigned tile[TILE];
    int t = threadIdx.x, i = blockIdx.x * TILE + t;
    tile[t] = i < n ? input[i] : 0xffffffffu;
    __syncthreads();
    for (int run = 2; run <= TILE; run *= 2) {
        order(tile, TILE, t, run - 1);
        __syncthreads();
        for (int stride = run / 4; stride > 0; stride /= 2) {
            order(tile, TILE, t, stride);
            __syncthreads();
        }
    }
    if (i < n) {
        keys[i] = tile[t];
    }
}

extern "C" __global__ void __launch_bounds__(TILE) merge_step(const unsigned*, unsigned* keys, int n, int mask) {
    order(keys, n, blockIdx.x * TILE + threadIdx.x, mask);
}

extern "C" __global__ void __launch_bounds__(TILE) merge_tiles(const unsigned*, unsigned* keys, int n) {
    __shared__ unsigned tile[TILE];
    int t = threadIdx.x, i = blockIdx.x * TILE + t;
    tile[t] = i < n ? keys[i] : 0xffffffffu;
    __syncthreads();
    for (int stride = TILE / 2; stride > 0; stride /= 2) {
        order(tile, TILE, t, stride);
        __syncthreads();
    }
    if (i < n) {
        keys[i] = tile[t];
    }
}
