extern "C" __global__ void scale(const float* __restrict__ x, float* __restrict__ y, int n, float a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = a * x[i] + 1.0f;
    }
}

extern "C" __global__ void
brighten(const unsigned char* __restrict__ input, unsigned char* __restrict__ output, int n, int amount) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        output[i] = min(input[i] + amount, 255);
    }
}

extern "C" __global__ void
polynomial(const float* __restrict__ x, const float* __restrict__ terms, float* __restrict__ y, int n, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float sum = 0.0f;
        for (int j = 0; j < count; j++) {
            sum = sum * x[i] + terms[j];
        }
        y[i] = sum;
    }
}

extern "C" __global__ void squares(const double* __restrict__ x, double* __restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = x[i] * x[i];
    }
}
