/* The loss and the scale over time, in bounded memory: neighbouring points merge as steps come. */
#ifndef AMPKIT_MONITOR_HISTORY_H
#define AMPKIT_MONITOR_HISTORY_H

#include <ampkit/core.h>

enum { HISTORY_POINTS = 1024 };

/* All zero while no step of its stretch was recorded. */
typedef struct history_point {
    int64_t finite, nonfinite, skipped;   /* steps */
    double loss_sum, loss_low, loss_high; /* of the finite ones */
    double scale;                         /* the lowest; 0 with no scaler */
} history_point;

typedef struct history {
    history_point points[HISTORY_POINTS];
    int64_t count;
    int32_t doublings; /* each point covers 2^doublings steps */
} history;

/* `offset` counts steps from the first. */
void history_add(history *self, int64_t offset, double loss, double scale, bool skipped);

#endif
