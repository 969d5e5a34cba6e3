#include <cub/device/device_scan.cuh>

// With `scratch` null, this only says how many bytes of it CUB needs.
extern "C" int cub_scan(void* scratch, size_t* bytes, const unsigned* in, unsigned* out, int n, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, *bytes, in, out, n, stream);
}
