/* The trainer's state, and what its files share. Their functions run inside a scope. */
#ifndef AMPKIT_TRAIN_TRAINER_TRAINER_H
#define AMPKIT_TRAIN_TRAINER_TRAINER_H

#include "base/text.h"
#include "trainer/engines.h"
#include "trainer/options.h"

#include <stdio.h>

/* Per step, in arrays that grow. */
typedef struct step_history {
    double *losses, *seconds;
    int64_t count, loss_capacity, seconds_capacity;
    double tokens; /* of all steps */
} step_history;

struct amp_trainer {
    amp_handle handle;
    run_options options;
    amp_model *model;
    amp_dataset *data, *validation;

    amp_optimizer *optimizer;
    amp_scaler *scaler;
    amp_monitor *monitor;
    amp_graph *graph;            /* NULL unless it compiles */
    amp_replica *replica;        /* NULL on a single rank */
    const amp_list *graph_batch; /* names the graph's inputs during a call */

    amp_path_lock *locks[OUTPUT_KINDS];
    FILE *log;
    string_list settings; /* for the checkpoint's metadata */

    int64_t step;           /* how many are done */
    int64_t applied_before; /* the optimizer's steps when this trainer began */
    double sent_before;
    bool counts_tokens;
    bool has_overflowed; /* at the smallest scale, so all ranks stopped together */
    step_history history;
    engine_usage engines;
    amp_text *findings;
    amp_trainer_result result;
};

/* ---- step.c ---- */

/* Takes step number `self->step`, and fills in the event's figures. */
amp_status take_step(amp_trainer *self, amp_event *event);

amp_status compile_loss(amp_trainer *self);

/* Whether the weights are not finite, or give no finite loss. */
bool has_diverged(amp_trainer *self);

/* ---- optimizer.c ---- */

/* With `one_group`, norms and biases decay too, as in the runs that release 0.1 saved. */
amp_status create_optimizer(amp_trainer *self, bool one_group);

/* ---- checkpoint.c ---- */

/* Records the run's settings, while its data is still where it was read. */
amp_status describe_run(amp_trainer *self);

/* Creates the optimizer that the checkpoint has, and loads it. */
amp_status resume_run(amp_trainer *self);

/* Collective: rank 0 writes, with the others' shards of the optimizer. */
amp_status save_run(amp_trainer *self);

/* ---- diagnose.c ---- */

amp_monitor *monitor_new(const amp_trainer *self);

/* A new reference to why the one batch that `replayed` has watched overflows. Collective. */
amp_text *overflow_cause(amp_monitor *replayed);

/* Whether the monitor has met inf or NaN. */
bool has_found_nonfinite(amp_monitor *monitor);

/* Collective if `all_ranks_are_here`; otherwise it is rank 0's own. */
amp_status write_report(amp_trainer *self, bool all_ranks_are_here);

/* ---- metrics.c ---- */

amp_status open_log(amp_trainer *self);

/* Adds a step or a validation to the history, the log and the monitor. */
amp_status record_event(amp_trainer *self, const amp_event *event);

#endif
