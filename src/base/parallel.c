#include "base/parallel.h"

#include "base/error.h"
#include "base/host.h"
#include "base/integer.h"
#include "base/thread.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_THREADS = 1024 };

static _Atomic int32_t requested_threads, default_limit; /* 0 until known */
static bool in_forked_child;

/* libgomp's threads do not survive fork(), and a child that waits for them hangs. */
static void note_fork(void)
{
    in_forked_child = true;
}

__attribute__((constructor)) static void watch_for_fork(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

amp_status amp_set_num_threads(int32_t count)
{
    if (count < 0 || count > MAX_THREADS)
        return FAIL(AMP_ERR_ARGUMENT, "set_num_threads: %d is outside 0 to %d", count, MAX_THREADS);
    atomic_store(&requested_threads, count);
    return AMP_OK;
}

static int32_t limit_for(int32_t ranks, const int32_t *ranks_on_cpu)
{
    const char *request = getenv("OMP_NUM_THREADS");
    if (request && strtol(request, NULL, 10) > 0) /* OpenMP ignores any other value too */
        return MAX_THREADS;
    return (int32_t)min_int(host_thread_count(host_own_cpus(), ranks, ranks_on_cpu), MAX_THREADS);
}

int32_t amp_get_num_threads(void)
{
    if (in_forked_child || omp_in_parallel())
        return 1;
    int32_t count = atomic_load_explicit(&requested_threads, memory_order_relaxed);
    if (count > 0)
        return count;
    if (atomic_load_explicit(&default_limit, memory_order_relaxed) == 0)
        atomic_compare_exchange_strong(&default_limit, &(int32_t){0}, limit_for(1, NULL));
    return (int32_t)min_int(omp_get_max_threads(),
                            atomic_load_explicit(&default_limit, memory_order_relaxed));
}

void parallel_share_host(int32_t ranks, const int32_t *ranks_on_cpu)
{
    atomic_store(&default_limit, limit_for(ranks, ranks_on_cpu));
}

void parallel_for(int64_t count, int32_t workers, parallel_body body, void *context)
{
    if (count <= 1 || workers <= 1) {
        for (int64_t task = 0; task < count; task++)
            body(context, task, 0);
        return;
    }
    /* The team keeps its size even with few tasks: resizing it makes libgomp end threads. */
#pragma omp parallel for schedule(dynamic) num_threads(workers)
    for (int64_t task = 0; task < count; task++)
        body(context, task, omp_get_thread_num());
}

void parallel_call_library(void (*call)(void *context), void *context)
{
    int before = omp_get_max_threads();
    omp_set_num_threads(amp_get_num_threads());
    fork_hold_off();
    call(context);
    fork_allow();
    omp_set_num_threads(before);
}
