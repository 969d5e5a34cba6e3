extern "C" __global__ void
periodic_stencil(const float* __restrict__ input, float* __restrict__ output, unsigned len, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) {
        unsigned x = i % n, y = i / n % n, z = i / n / n;
        auto at = [&](unsigned x, unsigned y, unsigned z) { return input[(z % n * n + y % n) * n + x % n]; };
        float around = at(x + 1, y, z) + at(x + n - 1, y, z) + at(x, y + 1, z) + at(x, y + n - 1, z) +
                       at(x, y, z + 1) + at(x, y, z + n - 1);
        output[i] = around - 6.0f * input[i];
    }
}

extern "C" __global__ void permute(const float* __restrict__ input, float* __restrict__ output, unsigned len,
                                   unsigned tokens, unsigned heads, unsigned depth) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) {
        unsigned row = i / depth, d = i % depth;
        unsigned matrix = row / tokens, token = row % tokens;
        unsigned batch = matrix / heads, head = matrix % heads;
        output[i] = input[((batch * tokens + token) * heads + head) * depth + d];
    }
}

extern "C" __global__ void strided_copy(const float* __restrict__ input, float* __restrict__ output, unsigned len,
                                        unsigned shape0, unsigned shape1, unsigned shape2, unsigned shape3,
                                        unsigned stride0, unsigned stride1, unsigned stride2, unsigned stride3) {
    const unsigned shape[4] = {shape0, shape1, shape2, shape3}, strides[4] = {stride0, stride1, stride2, stride3};
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x) {
        unsigned outer = i, source = 0;
#pragma unroll
        for (int axis = 3; axis >= 0; axis--) {
            source += outer % shape[axis] * strides[axis];
            outer /= shape[axis];
        }
        output[i] = input[source];
    }
}
