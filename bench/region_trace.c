/* Preloaded in place of GCC's OpenMP runtime, for bench/scaling.py. It runs every parallel region's
 * tasks on one thread, takes the CPU time of each, and works out when a team of the size that was
 * asked for would have finished them. So a small machine can show what holds a large one back.
 *
 * Each region is a line on standard error: "region", the library and offset of its body, its tasks
 * and threads, and four times in seconds: the serial part before it, its work, its length on equal
 * cores, and its length if every second core has half the speed. */
#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { MAX_THREADS = 1024, CAPTURED_WORDS = 3 };

typedef struct region {
    bool is_open;
    unsigned threads;
    long next, end;
    double task_start, work;
    double equal[MAX_THREADS], unequal[MAX_THREADS]; /* when each core is next free */
} region;

static _Thread_local region current;
static _Thread_local double serial_start;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* As the dynamic schedule does: to the first core that is free. */
static void assign(double *free_at, double seconds, double odd_cores_slowdown)
{
    unsigned first = 0;
    for (unsigned core = 1; core < current.threads; core++)
        first = free_at[core] < free_at[first] ? core : first;
    free_at[first] += first % 2 ? seconds * odd_cores_slowdown : seconds;
}

static double latest(const double *free_at)
{
    double last = 0;
    for (unsigned core = 0; core < current.threads; core++)
        last = fmax(last, free_at[core]);
    return last;
}

/* Of parallel_for()'s count, body and context, only the body lies in a library. */
static void print_region(void *const *captured, double serial)
{
    const char *library = "?";
    uintptr_t offset = 0;
    for (int i = 0; i < CAPTURED_WORDS && !offset; i++) {
        Dl_info info;
        if (dladdr(captured[i], &info)) {
            library = info.dli_fname;
            offset = (uintptr_t)captured[i] - (uintptr_t)info.dli_fbase;
        }
    }
    dprintf(STDERR_FILENO, "region\t%s\t%zx\t%ld\t%u\t%g\t%g\t%g\t%g\n", library, offset,
            current.end, current.threads, serial, current.work, latest(current.equal),
            latest(current.unequal));
}

/* ---- What GCC compiles a dynamic parallel loop to ---- */

EXPORT void GOMP_parallel(void (*body)(void *), void *captured, unsigned threads, unsigned flags);
EXPORT bool GOMP_loop_nonmonotonic_dynamic_start(long start, long end, long step, long chunk,
                                                 long *first, long *last);
EXPORT bool GOMP_loop_nonmonotonic_dynamic_next(long *first, long *last);
EXPORT void GOMP_loop_end_nowait(void);
EXPORT int omp_in_parallel(void);

void GOMP_parallel(void (*body)(void *), void *captured, unsigned threads, unsigned flags)
{
    (void)flags;
    double serial = now() - serial_start;
    current = (region){.is_open = true, .threads = threads < MAX_THREADS ? threads : MAX_THREADS};
    body(captured);
    current.is_open = false;
    print_region(captured, serial);
    serial_start = now();
}

static bool take_task(long *first, long *last)
{
    *first = current.next++;
    *last = current.next;
    current.task_start = now();
    return *first < current.end;
}

bool GOMP_loop_nonmonotonic_dynamic_start(long start, long end, long step, long chunk, long *first,
                                          long *last)
{
    (void)step, (void)chunk;
    current.next = start;
    current.end = end;
    return take_task(first, last);
}

bool GOMP_loop_nonmonotonic_dynamic_next(long *first, long *last)
{
    double seconds = now() - current.task_start;
    current.work += seconds;
    assign(current.equal, seconds, 1);
    assign(current.unequal, seconds, 2);
    return take_task(first, last);
}

void GOMP_loop_end_nowait(void)
{
}

int omp_in_parallel(void)
{
    return current.is_open;
}
