// NVRTC has a second, newer optimiser, which it uses only for sm_100 and later. This library lets a Hopper GPU run what
// that one makes. Name it in WARPSMITH_NVRTC: asked for an sm_90 cubin, it gives compute_100 PTX relabelled as sm_90,
// which the driver then assembles.
//
// It is linked against NVRTC 13, so the loader finds there every function that is not defined here.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NVRTC(type, name) ((type)dlsym(RTLD_NEXT, name))

typedef int (*Compile)(void *program, int count, const char *const *options);
typedef int (*Size)(void *program, size_t *size);
typedef int (*Fetch)(void *program, char *image);

// Whether this thread's last compilation went through the newer optimiser. warpsmith fetches on the thread that compiled.
static _Thread_local bool redirected;

// Adds a line to the file that NEWER_OPTIMISER_TALLY names, so that the runner can tell that this library took effect.
static void tally(void) {
    const char *path = getenv("NEWER_OPTIMISER_TALLY");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fputs("compute_100\n", file);
        fclose(file);
    }
}

int nvrtcCompileProgram(void *program, int count, const char *const *options) {
    const char *changed[count + 1];
    // A report on registers needs ptxas to run.
    bool needs_ptxas = false;
    for (int i = 0; i < count; i++) needs_ptxas |= strstr(options[i], "--ptxas-options") == options[i];
    redirected = false;
    for (int i = 0; i < count; i++) {
        const bool replace = !needs_ptxas && strcmp(options[i], "--gpu-architecture=sm_90") == 0;
        changed[i] = replace ? "--gpu-architecture=compute_100" : options[i];
        redirected |= replace;
    }
    if (redirected) tally();
    return NVRTC(Compile, "nvrtcCompileProgram")(program, count, changed);
}

int nvrtcGetCUBINSize(void *program, size_t *size) {
    return NVRTC(Size, redirected ? "nvrtcGetPTXSize" : "nvrtcGetCUBINSize")(program, size);
}

int nvrtcGetCUBIN(void *program, char *image) {
    static const char from[] = ".target sm_100", to[] = ".target  sm_90";
    _Static_assert(sizeof from == sizeof to, "the text keeps its length");
    const int status = NVRTC(Fetch, redirected ? "nvrtcGetPTX" : "nvrtcGetCUBIN")(program, image);
    char *target = status == 0 && redirected ? strstr(image, from) : NULL;
    if (target) memcpy(target, to, sizeof to - 1);
    return status;
}
