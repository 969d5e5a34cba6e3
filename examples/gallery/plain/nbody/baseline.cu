constexpr int BLOCK = 256;
constexpr float SOFTENING = 0.01f;

// What --use_fast_math makes of 1.0f / sqrtf(x). Without that flag, rsqrtf also handles subnormal numbers.
__device__ float fast_rsqrt(float x) {
    float result;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}

extern "C" __global__ void __launch_bounds__(BLOCK)
nbody(const float4* __restrict__ bodies, float4* accelerations, int n) {
    __shared__ float4 tile[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    float4 body = i < n ? bodies[i] : float4{};
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int start = 0; start < n; start += BLOCK) {
        tile[t] = start + t < n ? bodies[start + t] : float4{};
        __syncthreads();
#pragma unroll 8
        for (int j = 0; j < BLOCK; j++) {
            float4 other = tile[j];
            float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
            float inverse = fast_rsqrt(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, SOFTENING))));
            float pull = other.w * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        __syncthreads();
    }
    if (i < n) {
        accelerations[i] = make_float4(ax, ay, az, 0.0f);
    }
}
