#ifndef AMPKIT_MONITOR_MONITOR_H
#define AMPKIT_MONITOR_MONITOR_H

#include "dispatch/observer.h"
#include "monitor/counts.h"
#include "monitor/history.h"
#include "monitor/outline.h"
#include "optim/watch.h"

#include <stdatomic.h>

enum {
    FAULT_KINDS = AMP_FINDING_UNDERFLOW, /* those before it */
    FINDING_KINDS = AMP_FINDING_QUANTIZATION_ERROR + 1,
    OP_NAME_BYTES = 64
};

/* One thing that went wrong. A step of 0 marks it as absent. */
typedef struct monitor_event {
    amp_finding_kind kind;
    amp_dtype dtype;
    int64_t step, module_index;
    int64_t parameter; /* in the outline's state, or -1 */
    char op[OP_NAME_BYTES];
    bool in_backward;
    double scale;      /* the scaler's; 0 if there is none */
    bool can_back_off; /* the scaler can still lower its scale usefully */

    /* For inf and NaN */
    nonfinite_kind worst;
    bool is_constant;          /* a number that the caller wrote, such as a mask's fill */
    bool follows_healthy_step; /* an earlier watched step had no fault */
    int32_t input_count, nonfinite_input;
    double magnitudes[AMP_FINDING_INPUTS];

    /* For a precision loss */
    loss_counts counts;
    int64_t float8_scales; /* how many the cast had */
    bool has_blocks;       /* smaller than rows, each with a scale */

    /* For a matmul's error, which is stored as the lost fraction of `counts` */
    const char *recipe;
    double error_limit;
} monitor_event;

/* One kind of precision loss in one module. */
typedef struct precision_loss {
    loss_counts total;
    monitor_event worst; /* the tensor with the most severe loss */
} precision_loss;

typedef struct module_stats {
    histogram activations, gradients;
    precision_loss underflow, clipped, flushed;
    monitor_event inexact; /* the quantized matmul with the largest error */
} module_stats;

/* Nodes from `sequence` on were made in that module. */
typedef struct module_mark {
    uint64_t sequence;
    int64_t module_index;
} module_mark;

/* What lasts for one watched step. */
typedef struct step_watch {
    double scale;
    module_mark *marks;
    int64_t mark_count, mark_capacity;
    pointer_map state_by_storage;

    /* Each tensor with inf or NaN is traced to the op that made the first. */
    monitor_event *origins;
    int64_t origin_count, origin_capacity;
    pointer_map origin_by_storage;
    pointer_map origin_by_node; /* of single numbers that are infinite, and may be the loss */
    int64_t
        /* The origin of inf or NaN in gradients that is not this step's fault; or -1. */
        spoiled_by;
    int64_t suspect; /* the origin of infinities in the latest result, which may be a mask; or -1 */
    bool has_fault;
    extent overwritten; /* of what the latest op in place has replaced */

    amp_status failure; /* the monitor's own error, which stops the watching */
    char failure_message[256];
} step_watch;

typedef struct listed_finding {
    monitor_event what;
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
    int64_t watched_steps, latest_watched, latest_healthy;
    double least_scale; /* at or below it, an overflow is a finding */
    atomic_bool is_in_step;
    bool watches_next, repeats_next, is_watching;
    step_watch watch;

    history history;
    module_stats *modules;
    monitor_event *updates; /* for each tensor of the state, summed over the steps */
    monitor_event faults[FAULT_KINDS];
    monitor_event first_fault; /* even one that a scaler absorbs */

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

/* A new monitor event for the op of `event`, in the current step. */
monitor_event monitor_event_at(const amp_monitor *self, const op_event *event,
                               amp_finding_kind kind, amp_dtype dtype);

/* The type that an output was rounded to. A matmul's backward stores 16-bit values as float32. */
amp_dtype precision_of(const op_event *event, const amp_tensor *output);

/* ---- fault.c ---- */

/* Takes note of an op's output, which has `worst` in it. Needs an open scope. */
void fault_trace(amp_monitor *self, const op_event *event, amp_tensor *output,
                 nonfinite_kind worst);

/* An op is running for the backward of `grad_fn`. */
void fault_see_backward(amp_monitor *self, const node *grad_fn);

/* No more ops follow the latest. */
void fault_end_step(amp_monitor *self);

/* ---- precision_loss.c. Each needs an open scope. ---- */

/* Counts a gradient into its module's histogram, and measures its underflow. `wide` holds the op's
 * outputs in float32, or NULLs until they are needed. */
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

/* An event in plain sentences, for the caller to free; or NULL. */
char *monitor_event_describe(const amp_monitor *self, const monitor_event *what);

/* The severity of a precision loss, from 0 to 1: the fraction of the L1 norm that was lost. But an
 * outlier that flushes most of a float8 layer's input dominates the L1 norm, so there the fraction
 * of values is used. */
static inline double monitor_event_severity(const monitor_event *what)
{
    bool flushes_input = what->kind == AMP_FINDING_FLOAT8_FLUSHED && !what->in_backward &&
                         lost_share(what->counts) > 0.5;
    return flushes_input ? lost_share(what->counts) : lost_l1_share(what->counts);
}

/* Whether it is an overflow that the scaler fixes by backing off. */
static inline bool monitor_event_is_absorbed(const monitor_event *what)
{
    return what->kind == AMP_FINDING_BACKWARD_OVERFLOW && what->can_back_off;
}

#endif
