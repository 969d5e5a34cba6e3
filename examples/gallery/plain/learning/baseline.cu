constexpr int BLOCK = 256;

extern "C" __global__ void max_pool(const float* __restrict__ input, float* __restrict__ output, int n, int height,
                                    int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int out_height = (height + 1) / 2, out_width = (width + 1) / 2;
    int column = i % out_width;
    int row = i / out_width % out_height;
    int plane = i / out_width / out_height;
    int bottom = min(2 * row + 2, height), right = min(2 * column + 2, width);
    float largest = __uint_as_float(0xff800000u);  // These are the bits of negative infinity.
    for (int y = max(2 * row - 1, 0); y < bottom; y++) {
        for (int x = max(2 * column - 1, 0); x < right; x++) {
            largest = fmaxf(largest, input[(plane * height + y) * width + x]);
        }
    }
    output[i] = largest;
}

// Gives every thread of the block the total.
__device__ float block_sum(float value) {
    __shared__ float sums[BLOCK / 32];
    for (int offset = 16; offset > 0; offset /= 2) {
        value += __shfl_xor_sync(0xffffffffu, value, offset);
    }
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = value;
    __syncthreads();
    float total = sums[0];
    for (int warp = 1; warp < BLOCK / 32; warp++) {
        total += sums[warp];
    }
    return total;
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    rms_norm(const float* __restrict__ input, const float* __restrict__ gains, float* __restrict__ output, int columns,
             float epsilon) {
    int start = blockIdx.x * columns;
    const float* row = input + start;
    float squares = 0.0f;
    for (int column = threadIdx.x; column < columns; column += BLOCK) {
        squares += row[column] * row[column];
    }
    float scale = 1.0f / sqrtf(block_sum(squares) / columns + epsilon);
    for (int column = threadIdx.x; column < columns; column += BLOCK) {
        output[start + column] = row[column] * scale * gains[column];
    }
}

extern "C" __global__ void embedding_bag(const float* __restrict__ table, const int* __restrict__ ids,
                                         const int* __restrict__ starts, float* __restrict__ output, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int bag = i / width, column = i % width;
    int start = starts[bag], end = starts[bag + 1];
    float sum = 0.0f;
    for (int k = start; k < end; k++) {
        sum += table[ids[k] * width + column];
    }
    output[i] = sum / max(end - start, 1);
}
