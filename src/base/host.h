/* The CPUs and the memory that this process may use. `root` is as in cgroup.h. */
#ifndef AMPKIT_BASE_HOST_H
#define AMPKIT_BASE_HOST_H

#include <stdbool.h>
#include <stdint.h>

enum { HOST_MAX_CPUS = 8192 }; /* Linux's own limit */

typedef struct host_cpus {
    bool is_allowed[HOST_MAX_CPUS]; /* the affinity mask */
    int32_t count;                  /* of those logical CPUs */
    int32_t cores;                  /* the physical cores that they are on */
    double quota;                   /* in CPUs, or INFINITY */
} host_cpus;

/* This process's, as they were at the first call. */
const host_cpus *host_own_cpus(void);

/* Fills in the rest of `cpus`, given `is_allowed`. */
void host_count_cpus(const char *root, host_cpus *cpus);

/* A thread for each core, within the quota, and at least one. With `ranks` on the host, of which
 * `ranks_on_cpu` may run on each CPU, it is this rank's share. Alone, they are 1 and NULL. */
int32_t host_thread_count(const host_cpus *cpus, int32_t ranks, const int32_t *ranks_on_cpu);

/* The bytes that the host and the control groups leave. INFINITY if neither says. */
double host_memory_left(const char *root);

#endif
