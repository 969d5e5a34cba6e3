namespace ws {
// Adjacent 8-bit or 16-bit numbers that one instruction loads or stores, held in 32-bit words.
template <class T, int N> struct alignas(sizeof(T) * N) Packed {
    u32 words[sizeof(T) * N / 4];
    __device__ T at(int i) const { return (T)(words[i * sizeof(T) / 4] >> i * sizeof(T) % 4 * 8); }
};
__device__ inline u32 pack(u8 a, u8 b, u8 c, u8 d) { return a | (u32)b << 8 | (u32)c << 16 | (u32)d << 24; }
__device__ inline u32 pack(u16 a, u16 b) { return a | (u32)b << 16; }
}
