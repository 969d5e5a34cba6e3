constexpr int NO_ATOM = -1;

extern "C" __global__ void decimate(const float* __restrict__ signal, const float* __restrict__ taps,
                                    float* __restrict__ output, int n, int tap_count, int factor) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float* window = signal + i * factor;
    float sum = 0.0f;
    for (int k = 0; k < tap_count; k++) {
        sum += window[k] * taps[k];
    }
    output[i] = sum;
}

extern "C" __global__ void tridiagonal(const float* __restrict__ lower, const float* __restrict__ diagonal,
                                       const float* __restrict__ upper, const float* __restrict__ right,
                                       float* __restrict__ ratios, float* __restrict__ solution, int systems, int rows) {
    int system = blockIdx.x * blockDim.x + threadIdx.x;
    if (system >= systems) return;
    float ratio = 0.0f, value = 0.0f;
    for (int row = 0; row < rows; row++) {
        int at = row * systems + system;
        float pivot = diagonal[at] - lower[at] * ratio;
        ratio = upper[at] / pivot;
        value = (right[at] - lower[at] * value) / pivot;
        ratios[at] = ratio;
        solution[at] = value;
    }
    for (int row = rows - 2; row >= 0; row--) {
        int at = row * systems + system;
        value = solution[at] - ratios[at] * value;
        solution[at] = value;
    }
}

extern "C" __global__ void lennard_jones(const float* __restrict__ positions, const int* __restrict__ neighbours,
                                         float* __restrict__ forces, int atoms, int slots, float cutoff) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= atoms) return;
    float x = positions[3 * i], y = positions[3 * i + 1], z = positions[3 * i + 2];
    float fx = 0.0f, fy = 0.0f, fz = 0.0f;
    for (int slot = 0; slot < slots; slot++) {
        int j = neighbours[slot * atoms + i];
        if (j == NO_ATOM) continue;
        float dx = x - positions[3 * j], dy = y - positions[3 * j + 1], dz = z - positions[3 * j + 2];
        float square = dx * dx + dy * dy + dz * dz;
        if (square < cutoff * cutoff) {
            float inverse = 1.0f / square;
            float sixth = inverse * inverse * inverse;
            float push = 24.0f * inverse * sixth * (2.0f * sixth - 1.0f);
            fx += push * dx;
            fy += push * dy;
            fz += push * dz;
        }
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
}
