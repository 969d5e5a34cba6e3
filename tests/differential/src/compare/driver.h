// Runs a kernel's first thread on each input from stdin. Prints the output, and then a fault's state and site.
typedef unsigned long long Word;

struct Arguments {
    Word *inputs, inputs_len, *outputs, outputs_len;
    struct { Word *record, tag; } fault;
};

static int drive(void (*kernel)(const Arguments&)) {
    for (alignas(16) Word input[INPUT_WORDS]; fread(input, sizeof input, 1, stdin) == 1;) {
        alignas(16) Word output[OUTPUT_WORDS] = {}, record[128] = {};
        kernel({input, 1, output, 1, {record, 0}});
        fwrite(output, sizeof output, 1, stdout);
        fwrite(record, 8, 1, stdout);
    }
    return 0;
}
