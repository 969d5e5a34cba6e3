// Nothing but fused multiply-adds, in enough independent chains to hide their latency: 1024 for each round.
extern "C" __global__ void multiply_add(float* out, int rounds) {
    float x[8];
    for (int k = 0; k < 8; k++) x[k] = threadIdx.x + k;
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 1024; i++) x[i % 8] = fmaf(x[i % 8], -0.999f, 1.0f);
    }
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += x[k];
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
