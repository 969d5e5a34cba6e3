extern "C" __global__ void quantised_product(const uint4* __restrict__ weights, const float* __restrict__ scales,
                                             const float4* __restrict__ x, float* __restrict__ y, int rows,
                                             int groups) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int group = 0; group < groups; group++) {
            uint4 packed = weights[group * rows + row];
            const unsigned words[4] = {packed.x, packed.y, packed.z, packed.w};
            float part = 0.0f;
#pragma unroll
            for (int i = 0; i < 8; i++) {
                unsigned bits = words[i / 2] >> i % 2 * 16;
                float4 four = x[group * 8 + i];
                part += (int(bits & 15) - 8) * four.x;
                part += (int(bits >> 4 & 15) - 8) * four.y;
                part += (int(bits >> 8 & 15) - 8) * four.z;
                part += (int(bits >> 12 & 15) - 8) * four.w;
            }
            sum += scales[group * rows + row] * part;
        }
        y[row] = sum;
    }
}

constexpr int SIDE = 8;
struct __align__(16) Matrix { float at[SIDE][SIDE]; };

extern "C" __global__ void
square_repeatedly(const Matrix* __restrict__ input, Matrix* __restrict__ output, int n, int times) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Matrix matrix = input[i];
    for (int time = 0; time < times; time++) {
        Matrix result = {};
#pragma unroll
        for (int row = 0; row < SIDE; row++) {
#pragma unroll
            for (int col = 0; col < SIDE; col++) {
#pragma unroll
                for (int k = 0; k < SIDE; k++) {
                    result.at[row][col] += matrix.at[row][k] * matrix.at[k][col];
                }
            }
        }
        matrix = result;
    }
    output[i] = matrix;
}
