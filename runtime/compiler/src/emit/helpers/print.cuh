namespace ws {
constexpr u64 LOG_CAPACITY = 1048576;
struct Log { u64 reserved, lost, words[LOG_CAPACITY]; };

// Follows the fault record. The host sets it in stream order, which lets a graph print to whichever stream replays it.
struct Route { Log* log; u64 tag_mask, tag_bits; };

// Records the values of one `print!`, which the host formats.
template <class... Values> __device__ void print(Fault fault, u32 site, Values... values) {
    const Route route = *(const Route*)(fault.record + 1);
    constexpr u64 size = 2 + sizeof...(values);
    const u64 start = atomicAdd(&route.log->reserved, size);
    if (start + size > LOG_CAPACITY) {
        atomicAdd(&route.log->lost, 1ull);
        return;
    }
    const u64 line[] = {(fault.tag & route.tag_mask) | route.tag_bits, size << 32 | site, word(values)...};
    for (u32 i = 0; i < size; i++) route.log->words[start + i] = line[i];
}
}
