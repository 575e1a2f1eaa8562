/* Measures what bounds every kernel: the fp32 multiply-add rate, and the speed of a copy. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHAINS = 12, TURNS = 1 << 24, COPY_BYTES = 1 << 27 };

#if defined(__x86_64__)
#define TARGET(features) __attribute__((target(features)))
#else
#define TARGET(features)
#endif

/* Defines a function that runs independent chains of fused multiply-adds on vectors of `lanes`
 * floats, and returns its operations. The volatile keeps the compiler from solving it. */
#define DEFINE_CHAINS(name, lanes, features)                                                       \
    TARGET(features) static double name(void)                                                      \
    {                                                                                              \
        typedef float vector __attribute__((vector_size(sizeof(float) * (lanes))));                \
        volatile vector unknown = {0};                                                             \
        vector factor = unknown, sums[CHAINS];                                                     \
        for (int i = 0; i < CHAINS; i++)                                                           \
            sums[i] = unknown;                                                                     \
        for (int turn = 0; turn < TURNS; turn++) {                                                 \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =                    \
                sums[i] * factor + factor;                                                         \
        }                                                                                          \
        for (int i = 0; i < CHAINS; i++)                                                           \
            unknown = sums[i];                                                                     \
        return 2.0 * (lanes)*CHAINS * TURNS;                                                       \
    }

#if defined(__x86_64__)
DEFINE_CHAINS(chains_256, 8, "avx2,fma")
DEFINE_CHAINS(chains_512, 16, "avx512f")
#else
DEFINE_CHAINS(chains_128, 4, "")
#endif

static long rounds = 60;
static _Thread_local char *halves;

/* Returns the bytes read and written. */
static double copy(void)
{
    if (!halves && (halves = malloc((size_t)2 * COPY_BYTES)))
        memset(halves, 1, (size_t)2 * COPY_BYTES);
    if (!halves)
        return 0;
    memcpy(halves, halves + COPY_BYTES, COPY_BYTES);
    return 2.0 * COPY_BYTES;
}

static void print_best_rate(const char *name, const char *unit, double (*work)(void))
{
    double best = 0;
    for (long round = 0; round < rounds; round++) {
        double done = 0, start = omp_get_wtime();
#pragma omp parallel reduction(+ : done)
        done += work();
        double rate = done / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%-22s %8.1f %s\n", name, best / 1e9, unit);
}

int main(int count, char **words)
{
    char *rest = NULL;
    if (count > 2 || (count == 2 && ((rounds = strtol(words[1], &rest, 10)) < 1 || *rest))) {
        fputs("usage: bench_peaks [ROUNDS]\n", stderr);
        return 2;
    }
    printf("%d threads, the best of %ld rounds\n", omp_get_max_threads(), rounds);
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        print_best_rate("fp32 FMA, 256 bits", "GFLOP/s", chains_256);
    if (__builtin_cpu_supports("avx512f"))
        print_best_rate("fp32 FMA, 512 bits", "GFLOP/s", chains_512);
#else
    print_best_rate("fp32 FMA, 128 bits", "GFLOP/s", chains_128);
#endif
    print_best_rate("copy", "GB/s read and written", copy);
    return 0;
}
