/* How much each rank's gradients count. The whole batch's mean is the ranks' means weighted by
 * their divisors, so unless the user gives a count, it is read from the loss's graph. */
#ifndef AMPKIT_DISTRIBUTED_SAMPLES_H
#define AMPKIT_DISTRIBUTED_SAMPLES_H

#include "engine/plan.h"

enum { SAMPLES_NOT_GIVEN = -1, MAX_MEANS = 16 };

typedef struct sample_counts {
    int64_t given; /* by the user, or SAMPLES_NOT_GIVEN */
    /* What the means that make up the loss divide by, summed over the backwards since the last
     * exchange. NaN past the last mean; all 0 before any backward. */
    double divisors[MAX_MEANS];
} sample_counts;

/* Adds the divisors of a backward's loss. It may wait for the device. Needs an open scope. */
void samples_add_loss(sample_counts *self, const backward_plan *plan);

/* Sets every divisor. */
void samples_reset(sample_counts *self, double divisor);

struct rank_report;

/* Writes each rank's share, or fails if no rank has any samples. */
amp_status samples_weigh(const char *call, const struct rank_report *reports, int32_t ranks,
                         double *shares);

#endif
