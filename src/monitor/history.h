/* The loss and the scale over time, in bounded memory: neighbouring points merge as steps come. */
#ifndef AMPKIT_MONITOR_HISTORY_H
#define AMPKIT_MONITOR_HISTORY_H

#include <ampkit/monitor.h>

enum { HISTORY_POINTS = 1024, METRICS = AMP_METRIC_STEP_MS + 1 };

/* Their keys in a monitor's JSON. */
extern const char *const metric_keys[METRICS];

typedef struct metric_sum {
    double sum, count;
} metric_sum;

/* All zero while no step of its range was recorded. */
typedef struct history_point {
    int64_t finite, nonfinite, skipped;   /* steps */
    double loss_sum, loss_low, loss_high; /* of the finite ones */
    double scale;                         /* the lowest; 0 with no scaler */
    metric_sum metrics[METRICS];
} history_point;

typedef struct history {
    history_point points[HISTORY_POINTS];
    metric_sum initial[METRICS]; /* before the first step */
    int64_t count;
    int32_t doublings; /* each point covers 2^doublings steps */
} history;

/* `offset` counts steps from the first. */
void history_add(history *self, int64_t offset, double loss, double scale, bool skipped);

/* An offset of -1 is before the first step. */
void history_add_metric(history *self, int64_t offset, amp_metric metric, double value);

#endif
