extern "C" __global__ void nearest(const float* __restrict__ points, const float* __restrict__ centres,
                                   float* __restrict__ distances, int n, int count, int dims) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float best = __int_as_float(0x7f800000);
        for (int centre = 0; centre < count; centre++) {
            float sum = 0.0f;
            for (int axis = 0; axis < dims; axis++) {
                float gap = points[i * dims + axis] - centres[centre * dims + axis];
                sum += gap * gap;
            }
            best = fminf(best, sum);
        }
        distances[i] = best;
    }
}
