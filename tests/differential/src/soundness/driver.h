// Runs every thread of a launch from stdin, one after another. Prints 0, `out` and `sum`; or nothing after a fault; or
// 1 if a thread stayed in a held loop. An alarm ends a thread that stays in any other loop.
#include <cstdlib>
#include <initializer_list>
#include <unistd.h>

typedef unsigned long long Word;
static unsigned char* shared_memory;

static Word next() {
    Word word;
    if (fread(&word, 8, 1, stdin) != 1) abort();
    return word;
}

static void print(Word word) { fwrite(&word, 8, 1, stdout); }

// No generated loop that ends has this many passes.
static const unsigned MOST_PASSES = 10000;
static bool is_endless;
static bool give_up() { return is_endless = true; }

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

struct Arguments {
    unsigned *a, *b, *out, table[8];
    Word a_len, b_len, out_len, *sum, room, n, m, c, d;
    struct { Word *record, tag; } fault;
};

static int drive(void (*kernel)(const Arguments&)) {
    gridDim = {(unsigned)next(), (unsigned)next(), (unsigned)next()};
    decltype(gridDim) block{(unsigned)next(), (unsigned)next(), (unsigned)next()};
    Input a, b;
    Word len = next(), sum = 0, record[128] = {};
    Arguments given{a.start, b.start, items(len), {}, a.len, b.len, len, &sum};
    for (unsigned& entry : given.table) entry = next();
    for (Word* number : {&given.room, &given.n, &given.m, &given.c, &given.d}) *number = next();
    given.fault.record = record;
    shared_memory = (unsigned char*)items(given.room);
    alarm(60);
    do {
        do kernel(given);
        while (advance(threadIdx, block));
    } while (advance(blockIdx, gridDim));
    if (record[0]) return 0;
    print(is_endless);
    for (Word i = 0; i <= len && !is_endless; ++i) print(i < len ? given.out[i] : sum);
    return 0;
}
