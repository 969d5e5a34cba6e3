#include <cub/device/device_histogram.cuh>

// With `scratch` null, this only says how many bytes of it CUB needs.
extern "C" int cub_histogram(void* scratch, size_t* bytes, const unsigned char* in, unsigned* out, int n,
                             cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(scratch, *bytes, in, out, 257, 0, 256, n, stream);
}
