/* The program as one of the ranks of an MPI launcher. Without one it is the only rank. */
#ifndef AMPKIT_CLI_RANKS_H
#define AMPKIT_CLI_RANKS_H

#include <ampkit/distributed.h>

/* From here on, only the first rank's standard output and error are seen. */
bool ranks_join(void);

/* Waits for all ranks, has the one that failed first say why, and returns its exit status. */
int ranks_leave(void);

/* The one that prints and writes files. */
bool ranks_is_first(void);

int32_t ranks_count(void);

/* ---- All ranks must make these calls together. A failure sticks to the innermost scope. ---- */

/* Replaces each value by `op` over the ranks. */
bool ranks_reduce(double *values, int64_t count, amp_comm_op op);

/* Whether a stop was requested of any rank. True after a failure too. */
bool ranks_must_stop(void);

#endif
