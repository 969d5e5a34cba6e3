namespace ws {
// Given `high << 64 | low`, the compiler masks off bits that it knows to be zero, at an instruction for each product.
__device__ inline unsigned __int128 join(u64 low, u64 high) {
    const u64 words[2] = {low, high};
    unsigned __int128 whole;
    memcpy(&whole, words, sizeof whole);
    return whole;
}

// One word of the result for the 128-bit integers (a0, a1) and (b0, b1), whose low words come first. The compiler
// merges the calls for the two words into one carry chain.
__device__ inline u64 add128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) + join(b0, b1); }
__device__ inline u64 add128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) + join(b0, b1)) >> 64; }
__device__ inline u64 sub128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) - join(b0, b1); }
__device__ inline u64 sub128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) - join(b0, b1)) >> 64; }
__device__ inline u64 mul128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) * join(b0, b1); }
__device__ inline u64 mul128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) * join(b0, b1)) >> 64; }
}
