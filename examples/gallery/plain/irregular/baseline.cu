extern "C" __global__ void count_keys(const unsigned* __restrict__ keys, unsigned* __restrict__ counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(&counts[keys[i]], 1u);
    }
}

extern "C" __global__ void visit(const int* __restrict__ starts, const int* __restrict__ targets,
                                 const int* __restrict__ frontier, unsigned* __restrict__ distances, int n,
                                 unsigned level) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int vertex = frontier[i];
        for (int edge = starts[vertex], end = starts[vertex + 1]; edge < end; edge++) {
            atomicMin(&distances[targets[edge]], level);
        }
    }
}

constexpr unsigned EMPTY = 0xffffffff;

extern "C" __global__ void look_up(const unsigned* __restrict__ slots, const unsigned* __restrict__ keys,
                                   unsigned* __restrict__ found, int n, unsigned capacity) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        unsigned key = keys[i], mixed = key * 0x9e3779b1;
        unsigned at = __umulhi((mixed ^ (mixed >> 15)) * 0x85ebca6b, capacity);
        while (slots[at] != key && slots[at] != EMPTY) {
            at = at + 1 == capacity ? 0 : at + 1;
        }
        found[i] = at;
    }
}

extern "C" __global__ void densities(const int* __restrict__ starts, const float3* __restrict__ offsets,
                                     const float3* __restrict__ points, float* __restrict__ output, int n, int side) {
    int point = blockIdx.x * blockDim.x + threadIdx.x;
    if (point >= n) return;
    float x = points[point].x * side, y = points[point].y * side, z = points[point].z * side, density = 0.0f;
    for (int k = max(int(z) - 1, 0); k < min(int(z) + 2, side); k++) {
        for (int j = max(int(y) - 1, 0); j < min(int(y) + 2, side); j++) {
            for (int i = max(int(x) - 1, 0); i < min(int(x) + 2, side); i++) {
                int cell = (k * side + j) * side + i;
                for (int particle = starts[cell], end = starts[cell + 1]; particle < end; particle++) {
                    float3 offset = offsets[particle];
                    float dx = x - i - offset.x, dy = y - j - offset.y, dz = z - k - offset.z;
                    density += fmaxf(1.0f - (dx * dx + dy * dy + dz * dz), 0.0f);
                }
            }
        }
    }
    output[point] = density;
}
