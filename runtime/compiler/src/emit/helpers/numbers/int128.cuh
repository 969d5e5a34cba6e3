namespace ws {
// One word of the result for the 128-bit integers (a0, a1) and (b0, b1), whose low words come first. The compiler
// merges the calls for the two words into one carry chain.
__device__ inline unsigned __int128 join(u64 low, u64 high) { return (unsigned __int128)high << 64 | low; }
__device__ inline u64 add128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) + join(b0, b1); }
__device__ inline u64 add128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) + join(b0, b1)) >> 64; }
__device__ inline u64 sub128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) - join(b0, b1); }
__device__ inline u64 sub128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) - join(b0, b1)) >> 64; }
__device__ inline u64 mul128_low(u64 a0, u64 a1, u64 b0, u64 b1) { return join(a0, a1) * join(b0, b1); }
__device__ inline u64 mul128_high(u64 a0, u64 a1, u64 b0, u64 b1) { return (join(a0, a1) * join(b0, b1)) >> 64; }
}
