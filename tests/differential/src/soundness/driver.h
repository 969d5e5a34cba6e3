// Runs every thread of a launch from stdin, one after another. Prints `out` and `sum`, or nothing after a fault.
#include <cstdlib>

typedef unsigned long long Word;
static unsigned char* shared_memory;

static Word next() {
    Word word;
    if (fread(&word, 8, 1, stdin) != 1) abort();
    return word;
}

// An allocation that ends where its last item does.
static unsigned* items(Word count) { return (unsigned*)calloc(count, 4); }

struct Input {
    Word offset = next(), len = next();
    unsigned* start = items(offset + len) + offset;
    Input() { for (Word i = 0; i < len; ++i) start[i] = next(); }
};

template <class Shape> bool advance(Shape& at, const Shape& end) {
    return (at.x = (at.x + 1) % end.x) || (at.y = (at.y + 1) % end.y) || (at.z = (at.z + 1) % end.z);
}

// Each number's type depends on whether it is proven to fit an `int`.
template <class A, class B, class Out, class Sum, class Table, class Room, class N, class M, class C, class D, class Fault>
int drive(void (*kernel)(const unsigned*, A, const unsigned*, B, unsigned*, Out, Sum*, Table, Room, N, M, C, D, Fault)) {
    gridDim = {(unsigned)next(), (unsigned)next(), (unsigned)next()};
    decltype(gridDim) block{(unsigned)next(), (unsigned)next(), (unsigned)next()};
    Input a, b;
    Word len = next(), record[128] = {};
    unsigned *out = items(len), entries[8];
    for (unsigned& entry : entries) entry = next();
    Word room = next(), n = next(), m = next(), c = next(), d = next();
    shared_memory = (unsigned char*)items(room);
    Sum sum = 0;
    do {
        do {
            kernel(a.start, a.len, b.start, b.len, out, len, &sum, (Table&)entries, room, n, m, c, d,
                   {(decltype(Fault::record))record, 0});
        } while (advance(threadIdx, block));
    } while (advance(blockIdx, gridDim));
    if (record[0]) return 0;
    for (Word i = 0; i <= len; ++i) {
        Word word = i < len ? out[i] : sum;
        fwrite(&word, 8, 1, stdout);
    }
    return 0;
}
