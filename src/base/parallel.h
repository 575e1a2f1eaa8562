/* The one parallel-for. */
#ifndef AMPKIT_BASE_PARALLEL_H
#define AMPKIT_BASE_PARALLEL_H

#include <ampkit/core.h>

typedef void (*parallel_body)(void *context, int64_t task, int32_t worker);

/* Runs tasks 0 to count - 1 on up to `workers` threads, usually amp_get_num_threads().
 * `worker` is below `workers` and serves to pick scratch memory. Tasks go to whichever
 * thread is free, so a result must not depend on it. A body must not record errors. */
void parallel_for(int64_t count, int32_t workers, parallel_body body, void *context);

/* Cuts the default thread count down to a rank's share, as host_thread_count() gives it.
 * OMP_NUM_THREADS and amp_set_num_threads() still come first. */
void parallel_share_host(int32_t ranks, const int32_t *ranks_on_cpu);

/* Runs a library's own OpenMP code with ampkit's thread count, then restores the caller's. No
 * thread forks meanwhile. */
void parallel_call_library(void (*call)(void *context), void *context);

#endif
