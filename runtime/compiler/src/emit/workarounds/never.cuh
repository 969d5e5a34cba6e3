namespace ws {
// False, since the clock would need centuries to get that far. A loop that is not known to end asks on one iteration in
// 2^32, and returns if so. Without that way out, the compiler would assume that the loop ends, and might drop it or run
// the code behind it first.
__device__ __forceinline__ bool never() { return clock64() == -1; }
}
