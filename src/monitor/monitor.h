#ifndef AMPKIT_MONITOR_MONITOR_H
#define AMPKIT_MONITOR_MONITOR_H

#include "dispatch/observer.h"
#include "monitor/history.h"
#include "monitor/outline.h"
#include "monitor/tally.h"
#include "optim/watch.h"

#include <stdatomic.h>

enum {
    FAULT_KINDS = AMP_FINDING_UNDERFLOW, /* those before it */
    FINDING_KINDS = AMP_FINDING_QUANTIZATION_ERROR + 1,
    OP_NAME_BYTES = 64
};

/* One thing that went wrong. A step of 0 marks it as absent. */
typedef struct incident {
    amp_finding_kind kind;
    amp_dtype dtype;
    int64_t step, place;
    int64_t parameter; /* in the outline's state, or -1 */
    char op[OP_NAME_BYTES];
    bool in_backward;
    double scale;      /* the scaler's; 0 if there is none */
    bool can_back_off; /* to a scale that is still worth having */

    /* For inf and NaN */
    flaw worst;
    bool is_constant;        /* a number that the caller wrote, such as a mask's fill */
    bool follows_sound_step; /* one that was watched, and had no fault */
    int32_t input_count, flawed_input;
    double magnitudes[AMP_FINDING_INPUTS];

    /* For a quiet loss */
    loss_tally tally;
    int64_t float8_scales; /* how many the cast had */
    bool has_blocks;       /* smaller than rows, each with a scale */

    /* For a matmul's error, which is the lost share of its tally */
    const char *recipe;
    double error_limit;
} incident;

/* One kind of quiet loss in one place. */
typedef struct leak {
    loss_tally total;
    incident worst; /* the tensor whose loss did most harm */
} leak;

typedef struct place_stats {
    histogram activations, gradients;
    leak underflow, clipped, flushed;
    incident inexact; /* the quantized matmul with the largest error */
} place_stats;

/* Nodes from `sequence` on were made in `place`. */
typedef struct place_mark {
    uint64_t sequence;
    int64_t place;
} place_mark;

/* What lasts for one watched step. */
typedef struct step_watch {
    double scale;
    place_mark *marks;
    int64_t mark_count, mark_capacity;
    pointer_map state_by_storage;

    /* Each tensor with inf or NaN is traced to the op that made the first. */
    incident *origins;
    int64_t origin_count, origin_capacity;
    pointer_map origin_by_storage;
    pointer_map origin_by_node; /* of single numbers that are infinite, and may be the loss */
    int64_t
        spoiled_by;  /* the origin of inf or NaN in gradients that is no fault of the step; or -1 */
    int64_t suspect; /* the origin of infinities in the latest result, which may be a mask; or -1 */
    bool has_fault;
    extent overwritten; /* of what the latest op in place has replaced */

    amp_status failure; /* the monitor's own, which ends the watching */
    char failure_message[256];
} step_watch;

typedef struct listed_finding {
    incident what;
    char *text;
} listed_finding;

struct amp_monitor {
    object object;
    outline outline;
    op_observer observer;
    update_watcher update_watcher;

    char *name;
    amp_scaler *scaler; /* retained; NULL if there is none, or it is disabled */
    int64_t every, steps_before, step;
    int64_t watched_steps, latest_watched, latest_sound;
    double least_scale; /* at or below it, an overflow is a finding */
    atomic_bool is_in_step;
    bool watches_next, repeats_next, is_watching;
    step_watch watch;

    history history;
    place_stats *places;
    incident *updates; /* for each tensor of the state, summed over the steps */
    incident faults[FAULT_KINDS];
    incident first_fault; /* even one that a scaler absorbs */

    listed_finding *findings; /* worked out when asked for */
    int64_t finding_count, finding_capacity;
    bool has_findings;
    char *text; /* the latest summary or JSON */
};

/* Whether this thread is between a monitor's begin and end. */
bool monitor_is_in_step(void);

/* ---- watch.c ---- */

amp_status watch_begin(amp_monitor *self, double scale);
void watch_end(amp_monitor *self);

/* An incident at the op of `event`, in the present step. */
incident incident_at(const amp_monitor *self, const op_event *event, amp_finding_kind kind,
                     amp_dtype dtype);

/* The type that an output was rounded to. A product's backward stores 16-bit values as float32. */
amp_dtype precision_of(const op_event *event, const amp_tensor *output);

/* ---- fault.c ---- */

/* Takes note of an op's output, which has `worst` in it. Needs an open scope. */
void fault_trace(amp_monitor *self, const op_event *event, amp_tensor *output, flaw worst);

/* An op is running for the backward of `step`. */
void fault_see_backward(amp_monitor *self, const node *step);

/* No more ops follow the latest. */
void fault_end_step(amp_monitor *self);

/* ---- leaks.c. Each needs an open scope. ---- */

/* Counts a gradient into its place's histogram, and what underflow took from it. `wide` holds the
 * op's outputs in float32, or NULLs until they are needed. */
void measure_gradient(amp_monitor *self, const op_event *event, int32_t output, double largest,
                      amp_tensor **wide);
bool is_float8_cast(const op_event *event);
void measure_float8_cast(amp_monitor *self, const op_event *event);
void measure_block_rounding(amp_monitor *self, const op_event *event);
void measure_update(amp_monitor *self, const update_event *event);

/* ---- matmul_error.c. It needs an open scope, and passes over ops that have no recipe. ---- */

void measure_matmul_error(amp_monitor *self, const op_event *event);

/* ---- findings.c ---- */

amp_status findings_refresh(amp_monitor *self);
void findings_forget(amp_monitor *self);

/* An incident in plain sentences, for the caller to free; or NULL. */
char *incident_describe(const amp_monitor *self, const incident *what);

/* How much a quiet loss matters, from 0 to 1: the share of the mass that it took. But the outlier
 * that flushes most of a float8 layer's input holds the mass itself, so there the count decides. */
static inline double incident_harm(const incident *what)
{
    bool drowns_input = what->kind == AMP_FINDING_FLOAT8_FLUSHED && !what->in_backward &&
                        lost_share(what->tally) > 0.5;
    return drowns_input ? lost_share(what->tally) : lost_mass_share(what->tally);
}

/* Whether it is an overflow that the scaler cures by backing off. */
static inline bool incident_is_absorbed(const incident *what)
{
    return what->kind == AMP_FINDING_BACKWARD_OVERFLOW && what->can_back_off;
}

#endif
