/* Packing examples into rows. */
#ifndef AMPKIT_TRAIN_DATA_PACKING_H
#define AMPKIT_TRAIN_DATA_PACKING_H

#include "base/support.h"

/* An example, or a part of one: `length` inputs from token `start`, and the token after them. */
typedef struct segment {
    int64_t start;
    int32_t length, targets;
} segment;

typedef struct packed_rows {
    segment *segments; /* row by row */
    int64_t *starts;   /* of each row in `segments`, and of the end */
    int64_t count;
    int64_t length; /* of the longest row */
} packed_rows;

/* Fills in zeroed `rows` by first-fit decreasing, in time n log n. It reorders `segments`, none of
 * which is longer than `context`. */
amp_status pack_rows(packed_rows *rows, segment *segments, int64_t count, int64_t context);

void packed_rows_free(packed_rows *rows);

#endif
