typedef unsigned long long u64;
typedef unsigned __int128 u128;

constexpr int BLOCK = 256;
constexpr int ROUNDS = 64;
constexpr u64 INVERSE = 0x87d20782e4866389;

struct __align__(16) Number { u64 limb[4]; };

extern "C" __global__ void __launch_bounds__(BLOCK)
montgomery(const Number* __restrict__ input, Number* output, int n) {
    const u64 MODULUS[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
    int k = blockIdx.x * BLOCK + threadIdx.x;
    if (k >= n) return;
    Number b = input[k];
    b.limb[3] &= ~0ull >> 3;
    Number a = b;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
        u64 t[4] = {}, less[4], borrow = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            u128 sum = (u128)a.limb[0] * b.limb[i] + t[0];
            u64 m = (u64)sum * INVERSE;
            u128 reduced = (u128)m * MODULUS[0] + (u64)sum;
#pragma unroll
            for (int j = 1; j < 4; j++) {
                sum = (u128)a.limb[j] * b.limb[i] + t[j] + (u64)(sum >> 64);
                reduced = (u128)m * MODULUS[j] + (u64)sum + (u64)(reduced >> 64);
                t[j - 1] = reduced;
            }
            t[3] = (u64)(reduced >> 64) + (u64)(sum >> 64);
        }
#pragma unroll
        for (int i = 0; i < 4; i++) {
            u128 difference = (u128)t[i] - MODULUS[i] - borrow;
            less[i] = difference;
            borrow = (u64)(difference >> 64) & 1;
        }
#pragma unroll
        for (int i = 0; i < 4; i++) a.limb[i] = borrow ? t[i] : less[i];
    }
    output[k] = a;
}
