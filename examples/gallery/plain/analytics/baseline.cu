constexpr int BLOCK = 256;

__device__ float normal_cdf(float x) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(x));
    float series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * x * x) * series;
    return x > 0.0f ? 1.0f - tail : tail;
}

extern "C" __global__ void black_scholes(const float* __restrict__ spots, const float* __restrict__ strikes,
                                         const float* __restrict__ years, float* __restrict__ calls, int n, float rate,
                                         float volatility) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float spot = spots[i], strike = strikes[i], time = years[i];
    float spread = volatility * sqrtf(time);
    float d1 = (logf(spot / strike) + (rate + 0.5f * volatility * volatility) * time) / spread;
    calls[i] = spot * normal_cdf(d1) - strike * expf(-rate * time) * normal_cdf(d1 - spread);
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    binomial_put(const float* __restrict__ spots, const float* __restrict__ strikes, const float* __restrict__ years,
                 float* __restrict__ puts, int steps, float rate, float volatility) {
    __shared__ float values[BLOCK];
    int option = blockIdx.x, node = threadIdx.x;
    float strike = strikes[option];
    float dt = years[option] / steps;
    float jump = volatility * sqrtf(dt);
    float up = expf(jump), down = expf(-jump), discount = expf(-rate * dt);
    float chance = (1.0f / discount - down) / (up - down);
    float price = spots[option] * expf(jump * (2.0f * node - steps));
    float value = fmaxf(strike - price, 0.0f);
    for (int step = steps - 1; step >= 0; step--) {
        values[node] = value;
        __syncthreads();
        if (node <= step) {
            price *= up;
            float held = discount * (chance * values[node + 1] + (1.0f - chance) * value);
            value = fmaxf(held, strike - price);
        }
        __syncthreads();
    }
    if (node == 0) puts[option] = value;
}

extern "C" __global__ void bucketise(const float* __restrict__ values, const float* __restrict__ edges,
                                     unsigned* __restrict__ buckets, int n, unsigned edge_count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = values[i];
    unsigned low = 0, high = edge_count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (edges[middle] <= value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    buckets[i] = low;
}
