extern "C" __global__ void swap_channels(const uchar4* __restrict__ input, uchar4* __restrict__ output, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        uchar4 pixel = input[i];
        output[i] = make_uchar4(pixel.z, pixel.y, pixel.x, 255 - pixel.w);
    }
}

struct Palette {
    unsigned mask;
    unsigned entries[256];
};

extern "C" __global__ void recolour_from_buffer(const unsigned* __restrict__ input, const Palette* __restrict__ palette,
                                                unsigned* __restrict__ output, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        output[i] = palette->entries[input[i] % 256] ^ palette->mask;
    }
}

// A table that each thread indexes in its own way belongs in global memory, and not among the parameters.
#define ENTRIES_4(i) (i) * 65793u, (i + 1) * 65793u, (i + 2) * 65793u, (i + 3) * 65793u
#define ENTRIES_16(i) ENTRIES_4(i), ENTRIES_4(i + 4), ENTRIES_4(i + 8), ENTRIES_4(i + 12)
#define ENTRIES_64(i) ENTRIES_16(i), ENTRIES_16(i + 16), ENTRIES_16(i + 32), ENTRIES_16(i + 48)
__device__ const unsigned GREYS[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128), ENTRIES_64(192)};

extern "C" __global__ void
recolour_by_value(const unsigned* __restrict__ input, unsigned* __restrict__ output, int n, unsigned mask) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        output[i] = GREYS[input[i] % 256] ^ mask;
    }
}
