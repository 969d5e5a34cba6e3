struct __align__(16) Block { unsigned words[16]; };
struct __align__(16) State { unsigned words[8]; };

__device__ __forceinline__ unsigned rotate(unsigned x, int by) { return __funnelshift_r(x, x, by); }

__device__ __forceinline__ void absorb(State& state, Block block) {
    constexpr unsigned ROUND_CONSTANTS[64] = {
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
        0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
        0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
        0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
        0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
        0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
        0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
        0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
    };
    unsigned *words = block.words, *s = state.words;
    unsigned a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
#pragma unroll
    for (int round = 0; round < 64; round++) {
        unsigned word = words[round % 16];
        unsigned sigma1 = rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25);
        unsigned sigma0 = rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22);
        unsigned choice = (e & f) ^ (~e & g), majority = (a & b) ^ (a & c) ^ (b & c);
        unsigned sum = h + sigma1 + choice + ROUND_CONSTANTS[round] + word;
        h = g, g = f, f = e, e = d + sum;
        d = c, c = b, b = a, a = sum + sigma0 + majority;

        unsigned early = words[(round + 1) % 16], late = words[(round + 14) % 16];
        early = rotate(early, 7) ^ rotate(early, 18) ^ (early >> 3);
        late = rotate(late, 17) ^ rotate(late, 19) ^ (late >> 10);
        words[round % 16] = word + early + words[(round + 9) % 16] + late;
    }
    s[0] += a, s[1] += b, s[2] += c, s[3] += d, s[4] += e, s[5] += f, s[6] += g, s[7] += h;
}

extern "C" __global__ void sha256(const Block* __restrict__ messages, State* __restrict__ digests, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Block message = messages[i];
#pragma unroll
    for (int j = 0; j < 16; j++) message.words[j] = __byte_perm(message.words[j], 0, 0x0123);
    State state = {{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
    absorb(state, message);
    absorb(state, {{1u << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512}});
    digests[i] = state;
}
