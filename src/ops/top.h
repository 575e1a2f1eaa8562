/* Choosing the first few of a row in some order, on the host. */
#ifndef AMPKIT_OPS_TOP_H
#define AMPKIT_OPS_TOP_H

#include <stdint.h>

/* An integer that orders as `value` does, with NaN as the largest. */
int64_t order_key(double value);

/* Writes the positions of the `count` largest keys, the largest first and ties in their order. */
void top_positions(int64_t *positions, int64_t count, const int64_t *keys, int64_t length);

#endif
