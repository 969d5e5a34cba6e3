__device__ unsigned char to_byte(int fixed) {
    return min(max((fixed + 128) >> 8, 0), 255);
}

extern "C" __global__ void nv12_to_rgb(const unsigned char* __restrict__ luma, const unsigned char* __restrict__ chroma,
                                       unsigned char* __restrict__ rgb, unsigned height, unsigned width) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int pixel = y * width + x;
    int pair = y / 2 * ((width + 1) / 2) + x / 2;
    int light = 298 * (luma[pixel] - 16);
    int u = chroma[2 * pair] - 128;
    int v = chroma[2 * pair + 1] - 128;
    rgb[3 * pixel] = to_byte(light + 409 * v);
    rgb[3 * pixel + 1] = to_byte(light - 100 * u - 208 * v);
    rgb[3 * pixel + 2] = to_byte(light + 516 * u);
}

extern "C" __global__ void bilateral(const float* __restrict__ input, float* __restrict__ output, int height, int width,
                                     int radius, float space, float range) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float centre = input[y * width + x];
    float sum = 0.0f, weights = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int nx = x + dx, ny = y + dy;
            if (nx < 0 || nx >= width || ny < 0 || ny >= height) continue;
            float value = input[ny * width + nx];
            float difference = value - centre;
            float weight = expf(-space * (dx * dx + dy * dy) - range * difference * difference);
            sum += weight * value;
            weights += weight;
        }
    }
    output[y * width + x] = sum / weights;
}

extern "C" __global__ void skin(const float* __restrict__ rest, const int* __restrict__ joints,
                                const float* __restrict__ weights, const float* __restrict__ poses,
                                float* __restrict__ moved, int n) {
    int vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex >= n) return;
    float x = rest[3 * vertex], y = rest[3 * vertex + 1], z = rest[3 * vertex + 2];
    float blend[3] = {0.0f, 0.0f, 0.0f};
    for (int k = 0; k < 4; k++) {
        int joint = joints[4 * vertex + k];
        float weight = weights[4 * vertex + k];
        const float* pose = poses + 12 * joint;
        for (int axis = 0; axis < 3; axis++) {
            int row = 4 * axis;
            blend[axis] += weight * (pose[row] * x + pose[row + 1] * y + pose[row + 2] * z + pose[row + 3]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        moved[3 * vertex + axis] = blend[axis];
    }
}
