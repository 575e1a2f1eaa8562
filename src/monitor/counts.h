/* What is counted from samples. Counts are estimates for whole tensors, and so not whole numbers.
 */
#ifndef AMPKIT_MONITOR_COUNTS_H
#define AMPKIT_MONITOR_COUNTS_H

#include "monitor/probe.h"

#include <math.h>

/* Float32's exponents, subnormals included. */
enum { LOWEST_EXPONENT = -149, EXPONENTS = 277 };

typedef struct histogram {
    double counts[EXPONENTS]; /* of magnitudes from 2^(LOWEST_EXPONENT + i) to below twice that */
    double zeros, nonfinite;
    double largest;
    amp_dtype narrowest; /* AMP_DTYPE_DEFAULT while it is empty */
} histogram;

void histogram_add(histogram *self, sample values, double largest, amp_dtype dtype);

/* Values that are not 0, and those of them that were lost. Each has an L1 norm too: losing many
 * values is harmless as long as they are the small ones. */
typedef struct loss_counts {
    double count, lost_count;
    double l1_norm, lost_l1_norm;
} loss_counts;

static inline void count_value(loss_counts *self, double magnitude, bool is_lost, double weight)
{
    if (!(magnitude > 0 && isfinite(magnitude)))
        return;
    self->count += weight;
    self->l1_norm += weight * magnitude;
    self->lost_count += is_lost ? weight : 0;
    self->lost_l1_norm += is_lost ? weight * magnitude : 0;
}

void loss_counts_add(loss_counts *self, loss_counts more);

/* Each is NaN if nothing was counted. */
static inline double lost_share(loss_counts counts)
{
    return counts.count > 0 ? counts.lost_count / counts.count : NAN;
}

static inline double lost_l1_share(loss_counts counts)
{
    return counts.l1_norm > 0 ? counts.lost_l1_norm / counts.l1_norm : NAN;
}

#endif
