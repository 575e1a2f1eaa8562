/* Compiles CUDA text for the host, after host.hpp. */
#include "mock.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(rule) REQUIRE_OR(NVRTC_ERROR_INVALID_INPUT, rule)

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): NVRTC's name
struct _nvrtcProgram {
    int source, object, architecture; /* two files in memory */
};

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    REQUIRE(numHeaders == 0 && !headers && !includeNames);
    *prog = calloc(1, sizeof **prog);
    REQUIRE(*prog);
    (*prog)->source = memfd_create("source", 0);
    (*prog)->object = memfd_create("object", 0);
    REQUIRE(dprintf((*prog)->source, "%s\nRUN_GRID(%s)\n", src, name) > 0);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options)
{
    static const char flag[] = "--gpu-architecture=sm_";
    for (int i = 0; i < numOptions; i++)
        if (strncmp(options[i], flag, strlen(flag)) == 0)
            prog->architecture = (int)strtol(options[i] + strlen(flag), NULL, 10);
    char source[32], object[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", prog->source);
    snprintf(object, sizeof object, "/proc/self/fd/%d", prog->object);
    /* A GPU faults on a misaligned access, and so does this. */
    // clang-format off
    char *words[] = {MOCK_COMPILER, "-x", "c++", "-w", "-O0", "-shared", "-fPIC", "-nostdlib",
                     "-Wl,-Bsymbolic", "-fno-exceptions", "-fno-strict-aliasing",
                     "-ffp-contract=off", "-fsanitize=alignment,bounds",
                     "-fsanitize-undefined-trap-on-error", "-include", MOCK_HEADER, source, "-o",
                     object, "-lm", "-lc", "-lgcc", NULL};
    // clang-format on
    pid_t compiler = 0;
    int status = -1;
    REQUIRE(posix_spawnp(&compiler, words[0], NULL, NULL, words, environ) == 0);
    REQUIRE(waitpid(compiler, &status, 0) == compiler);
    return status == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

/* The compiler has written to standard error. */
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet)
{
    (void)prog;
    *logSizeRet = 0;
    return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet)
{
    *cubinSizeRet = sizeof(mock_image) + (size_t)lseek(prog->object, 0, SEEK_END);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin)
{
    mock_image *image = (mock_image *)cubin;
    *image = (mock_image){(size_t)lseek(prog->object, 0, SEEK_END), prog->architecture};
    REQUIRE(pread(prog->object, image->object, image->size, 0) == (ssize_t)image->size);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog)
{
    close((*prog)->source);
    close((*prog)->object);
    free(*prog);
    *prog = NULL;
    return NVRTC_SUCCESS;
}
