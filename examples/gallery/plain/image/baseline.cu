constexpr int RADIUS = 2;
constexpr int SIDE = 2 * RADIUS + 1;

extern "C" __global__ void stencil(const float* __restrict__ input, float* output, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols) {
        return;
    }
    int i = row * cols + col;
    if (row > 0 && row < rows - 1 && col > 0 && col < cols - 1) {
        float around = input[i - cols] + input[i - 1] + input[i + 1] + input[i + cols];
        output[i] = around * 0.125f + 0.5f * input[i];
    } else {
        output[i] = input[i];
    }
}

extern "C" __global__ void
convolve(const float* __restrict__ input, const float* __restrict__ weights, float* output, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows || col >= cols) {
        return;
    }
    float sum = 0.0f;
#pragma unroll
    for (int i = 0; i < SIDE; i++) {
        int y = min(max(row + i - RADIUS, 0), rows - 1);
#pragma unroll
        for (int j = 0; j < SIDE; j++) {
            int x = min(max(col + j - RADIUS, 0), cols - 1);
            sum += input[y * cols + x] * weights[i * SIDE + j];
        }
    }
    output[row * cols + col] = sum;
}

extern "C" __global__ void blur(const float* __restrict__ input, float* __restrict__ output, int rows, int cols) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows && col < cols) {
        float sum = 0.0f;
        for (int i = -1; i <= 1; i++) {
            for (int j = -1; j <= 1; j++) {
                sum += input[min(max(row + i, 0), rows - 1) * cols + min(max(col + j, 0), cols - 1)];
            }
        }
        output[row * cols + col] = sum / 9.0f;
    }
}

extern "C" __global__ void enlarge(const float* __restrict__ input, float* __restrict__ output, int to, int from) {
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < to && col < to) {
        float step = float(from - 1) / to;
        float y = row * step, x = col * step;
        int corner = int(y) * from + int(x);
        auto blend = [](float a, float b, float share) { return (b - a) * share + a; };
        float upper = blend(input[corner], input[corner + 1], x - truncf(x));
        float lower = blend(input[corner + from], input[corner + from + 1], x - truncf(x));
        output[row * to + col] = blend(upper, lower, y - truncf(y));
    }
}
