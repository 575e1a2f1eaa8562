/* Small training runs that between them go through most of the library. Nothing here asserts, so
 * they can run on any thread, and in a forked child. */
#ifndef AMPKIT_TESTS_THREADS_JOBS_H
#define AMPKIT_TESTS_THREADS_JOBS_H

#include <ampkit/ampkit.h>

/* What all jobs read and none changes, as threads would a data set and a frozen layer. */
typedef struct common_inputs {
    amp_tensor *images, *labels;
    amp_graph *frozen; /* a layer, compiled */
} common_inputs;

/* The open scope owns them. */
common_inputs common_inputs_new(void);

extern const int32_t job_count;

/* Makes model number `index`, trains it, saves it to `path` and loads it back. Returns a hash of
 * its state; 0 after an error, which it prints. */
uint64_t job_run(int32_t index, const common_inputs *common, const char *path);

#endif
