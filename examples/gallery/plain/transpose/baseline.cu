constexpr int TILE = 32;
constexpr int ROWS = 8;

extern "C" __global__ void __launch_bounds__(TILE * ROWS)
transpose(const float* __restrict__ input, float* output, int rows, int cols) {
    __shared__ float tile[TILE][TILE + 1];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;
    for (int step = 0; step < TILE / ROWS; step++) {
        int y = step * ROWS + threadIdx.y;
        if (top + y < rows && left + x < cols) {
            tile[y][x] = input[(top + y) * cols + left + x];
        }
    }
    __syncthreads();
    for (int step = 0; step < TILE / ROWS; step++) {
        int y = step * ROWS + threadIdx.y;
        if (left + y < cols && top + x < rows) {
            output[(left + y) * rows + top + x] = tile[x][y];
        }
    }
}
