/* The program as one of the ranks of an MPI launcher. Without one it is the only rank. */
#ifndef AMPKIT_CLI_RANKS_H
#define AMPKIT_CLI_RANKS_H

#include "arguments/flags.h"
#include "failure.h"

#include <ampkit/distributed.h>

/* From here on, only the first rank's standard output and error are seen. */
bool ranks_join(void);

/* Waits for all ranks, has the one that failed first say why, and returns its exit status. */
int ranks_leave(const failure *outcome);

/* The one that prints and writes files. */
bool ranks_is_first(void);

int32_t ranks_count(void);

amp_comm_info ranks_on_host(void);

/* This rank's part of a host's `threads`, where 0 stays the default. */
int32_t ranks_share_threads(int32_t threads);

/* Collective. Refuses a run for which the ranks have other flags. */
bool ranks_check_same_flags(const flag_values *values);

#endif
