/* What is counted from samples. Counts are estimates for whole tensors, and so not whole numbers.
 */
#ifndef AMPKIT_MONITOR_TALLY_H
#define AMPKIT_MONITOR_TALLY_H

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

/* Values that are not 0, and those of them that were lost. Their mass is the sum of their
 * magnitudes: losing many values is harmless as long as they are the small ones. */
typedef struct loss_tally {
    double count, lost_count;
    double mass, lost_mass;
} loss_tally;

static inline void tally_value(loss_tally *self, double magnitude, bool is_lost, double weight)
{
    if (!(magnitude > 0 && isfinite(magnitude)))
        return;
    self->count += weight;
    self->mass += weight * magnitude;
    self->lost_count += is_lost ? weight : 0;
    self->lost_mass += is_lost ? weight * magnitude : 0;
}

void tally_add(loss_tally *self, loss_tally more);

/* Each is NaN if nothing was counted. */
static inline double lost_share(loss_tally tally)
{
    return tally.count > 0 ? tally.lost_count / tally.count : NAN;
}

static inline double lost_mass_share(loss_tally tally)
{
    return tally.mass > 0 ? tally.lost_mass / tally.mass : NAN;
}

#endif
