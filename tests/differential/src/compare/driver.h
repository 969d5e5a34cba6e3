// Runs a kernel's first thread on each input from stdin. Prints the output, and then a fault's state and site.
// A length is an `int` where it is proven to fit.
template <class Input, class InputLen, class Output, class OutputLen, class Fault>
int drive(void (*kernel)(const Input*, InputLen, Output*, OutputLen, Fault)) {
    for (Input input; fread(&input, sizeof input, 1, stdin) == 1;) {
        Output output{};
        unsigned long long record[128] = {};
        kernel(&input, 1, &output, 1, {(decltype(Fault::record))record, 0});
        fwrite(&output, sizeof output, 1, stdout);
        fwrite(record, 8, 1, stdout);
    }
    return 0;
}
