extern "C" __global__ void fluid_step(const float* __restrict__ lattice, const unsigned char* __restrict__ walls,
                                      float* __restrict__ next, int rows, int cols, float rate) {
    constexpr float WEIGHTS[9] = {1.f / 36, 1.f / 9, 1.f / 36, 1.f / 9, 4.f / 9, 1.f / 9, 1.f / 36, 1.f / 9, 1.f / 36};
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols) return;
    const int ys[3] = {row + 1 == rows ? 0 : row + 1, row, row == 0 ? rows - 1 : row - 1};
    const int xs[3] = {col + 1 == cols ? 0 : col + 1, col, col == 0 ? cols - 1 : col - 1};
    float flows[9], after[9];
#pragma unroll
    for (int d = 0; d < 9; d++) flows[d] = lattice[(d * rows + ys[d / 3]) * cols + xs[d % 3]];
    if (walls[row * cols + col]) {
#pragma unroll
        for (int d = 0; d < 9; d++) after[d] = flows[8 - d];
    } else {
        float density = 0.0f, vx = 0.0f, vy = 0.0f;
#pragma unroll
        for (int d = 0; d < 9; d++) {
            density += flows[d];
            vx += flows[d] * (d % 3 - 1);
            vy += flows[d] * (d / 3 - 1);
        }
        vx /= density, vy /= density;
        float still = 1.0f - 1.5f * (vx * vx + vy * vy);
#pragma unroll
        for (int d = 0; d < 9; d++) {
            float along = vx * (d % 3 - 1) + vy * (d / 3 - 1);
            float shape = along * (along * 4.5f + 3.0f) + still;
            after[d] = (WEIGHTS[d] * density * shape - flows[d]) * rate + flows[d];
        }
    }
#pragma unroll
    for (int d = 0; d < 9; d++) next[(d * rows + row) * cols + col] = after[d];
}
