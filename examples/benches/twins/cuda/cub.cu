// CUB's device-wide algorithms behind one C signature. With `scratch` null, each only says how much it needs.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

extern "C" int cub_sum(void* scratch, size_t* bytes, const unsigned* in, unsigned* out, int n, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, *bytes, in, out, n, stream);
}

extern "C" int cub_scan(void* scratch, size_t* bytes, const unsigned* in, unsigned* out, int n, cudaStream_t stream) {
    return cub::DeviceScan::InclusiveSum(scratch, *bytes, in, out, n, stream);
}

extern "C" int cub_histogram(void* scratch, size_t* bytes, const unsigned char* in, unsigned* out, int n,
                             cudaStream_t stream) {
    return cub::DeviceHistogram::HistogramEven(scratch, *bytes, in, out, 257, 0, 256, n, stream);
}
