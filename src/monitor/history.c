#include "monitor/history.h"

#include <math.h>

const char *const metric_keys[METRICS] = {"validation_loss", "lr", "step_ms"};

static history_point merged(history_point a, history_point b)
{
    if (b.finite > 0) {
        a.loss_low = a.finite > 0 ? fmin(a.loss_low, b.loss_low) : b.loss_low;
        a.loss_high = a.finite > 0 ? fmax(a.loss_high, b.loss_high) : b.loss_high;
    }
    if (b.scale > 0)
        a.scale = a.scale > 0 ? fmin(a.scale, b.scale) : b.scale;
    a.loss_sum += b.loss_sum;
    a.finite += b.finite;
    a.nonfinite += b.nonfinite;
    a.skipped += b.skipped;
    for (int i = 0; i < METRICS; i++) {
        a.metrics[i].sum += b.metrics[i].sum;
        a.metrics[i].count += b.metrics[i].count;
    }
    return a;
}

static void halve(history *self)
{
    for (int32_t i = 0; i < HISTORY_POINTS; i++)
        self->points[i] = i < HISTORY_POINTS / 2
                              ? merged(self->points[2 * i], self->points[2 * i + 1])
                              : (history_point){0};
    self->count = (self->count + 1) / 2;
    self->doublings++;
}

static history_point *point_at(history *self, int64_t offset)
{
    while (offset >> self->doublings >= HISTORY_POINTS)
        halve(self);
    int64_t index = offset >> self->doublings;
    self->count = index < self->count ? self->count : index + 1;
    return &self->points[index];
}

void history_add(history *self, int64_t offset, double loss, double scale, bool skipped)
{
    bool is_finite = isfinite(loss);
    history_point *point = point_at(self, offset);
    *point = merged(*point, (history_point){is_finite, !is_finite, skipped, is_finite ? loss : 0,
                                            loss, loss, .scale = scale});
}

void history_add_metric(history *self, int64_t offset, amp_metric metric, double value)
{
    if (!isfinite(value))
        return;
    metric_sum *into = &(offset < 0 ? self->initial : point_at(self, offset)->metrics)[metric];
    into->sum += value;
    into->count++;
}
