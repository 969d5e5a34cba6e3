#line 8 "src/main.rs"
extern "C" __global__ void __launch_bounds__(256) vector_add_kernel(
    const float* __restrict__ a, u64 a_len, const float* __restrict__ b, u64 b_len, float* __restrict__ c,
    u64 c_len, ws::Fault fault) {
    __builtin_assume(threadIdx.x < 256);
#line 11
    const u64 i = (u64)blockIdx.x * 256 + threadIdx.x;
    if (i < c_len) {
        if ((i >= a_len) | (i >= b_len) | (i >= c_len)) {
#line 13
            if (i >= a_len) return ws::fail(fault, 0, i, a_len); // out of bounds
#line 13
            if (i >= b_len) return ws::fail(fault, 1, i, b_len); // out of bounds
#line 13
            return ws::fail(fault, 2, i, c_len); // out of bounds
        }
#line 13
        c[i] = a[i] + b[i];
    }
}
