/* A run's share among the ranks of an MPI launcher. Without one there is a single rank. */
#ifndef AMPKIT_TRAIN_TRAINER_RANKS_H
#define AMPKIT_TRAIN_TRAINER_RANKS_H

#include "base/text.h"

#include <ampkit/distributed.h>

int32_t rank_count(void);
int32_t own_rank(void);
amp_comm_info host_ranks(void);

/* Of gradients and weights, by this rank so far. */
double bytes_sent(void);

typedef struct row_range {
    int64_t first, count;
} row_range;

/* This rank's part of a batch of so many rows, which may be empty. */
row_range own_rows(int64_t rows);

/* ---- Collective ---- */

amp_status ranks_reduce(double *values, int64_t count, amp_comm_op op);

/* A new reference to the `text` that `rank` gives, where NULL is empty. */
amp_text *text_of_rank(int32_t rank, const char *text);

/* Refuses to go on unless all ranks give the same line. */
amp_status ranks_check_same(const char *format, ...) PRINTF_LIKE(1);

#endif
