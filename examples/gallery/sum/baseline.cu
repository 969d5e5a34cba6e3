#include <cub/device/device_reduce.cuh>

// With `scratch` null, this only says how many bytes of it CUB needs.
extern "C" int cub_sum(void* scratch, size_t* bytes, const unsigned* in, unsigned* out, int n, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, *bytes, in, out, n, stream);
}
