/* One run, split among the ranks. All of them make each call, and a run that has only one is left
 * as it is. */
#ifndef AMPKIT_CLI_DATA_PARALLEL_H
#define AMPKIT_CLI_DATA_PARALLEL_H

#include "data/dataset.h"

/* Checks that all ranks were asked for the same run, and gives this one a device of its own. */
bool data_parallel_settle(run_settings *settings);

/* This rank's part of --threads, for amp_set_num_threads(). */
int32_t data_parallel_threads(const run_settings *settings);

/* Takes over `whole`, which may be NULL after a failure, and gives this rank's share of each of its
 * batches. A share of a test batch may be empty. In place of an empty share of a training batch it
 * gives one example, which then counts for nothing. */
dataset *data_parallel_share(dataset *whole);

/* From here to the end of the innermost scope, backward averages the network's gradients over the
 * whole batch. */
bool data_parallel_begin(const run_settings *settings, const amp_module *network, dataset *data);

/* The latest training batch's loss, given that of this rank's share. */
double data_parallel_loss(const dataset *data, double loss);

/* What this rank has sent of its gradients so far. */
double data_parallel_bytes_sent(void);

#endif
