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
