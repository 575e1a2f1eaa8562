#include "monitor/counts.h"

#include "formats/half.h"

enum { FIELDS = 256, BIAS = 127 };

void histogram_add(histogram *self, sample values, double largest, amp_dtype dtype)
{
    int32_t by_field[FIELDS] = {0}, zeros = 0;
    for (int64_t i = 0; i < values.count; i++) {
        by_field[float_bits(values.values[i]) >> 23 & 0xFF]++;
        zeros += values.values[i] == 0;
    }
    for (int32_t field = 1; field < FIELDS - 1; field++)
        self->counts[field - BIAS - LOWEST_EXPONENT] += by_field[field] * values.weight;
    for (int64_t i = 0; i < values.count && by_field[0] > zeros; i++)
        if (fpclassify(values.values[i]) == FP_SUBNORMAL)
            self->counts[ilogbf(values.values[i]) - LOWEST_EXPONENT] += values.weight;
    self->zeros += zeros * values.weight;
    self->nonfinite += by_field[FIELDS - 1] * values.weight;
    self->largest = fmax(self->largest, largest);
    if (self->narrowest == AMP_DTYPE_DEFAULT || dtype_bytes(dtype) < dtype_bytes(self->narrowest))
        self->narrowest = dtype;
}

void loss_counts_add(loss_counts *self, loss_counts more)
{
    self->count += more.count;
    self->lost_count += more.lost_count;
    self->l1_norm += more.l1_norm;
    self->lost_l1_norm += more.lost_l1_norm;
}
