/* What the suites that run on several ranks share. Every rank runs every test. */
#ifndef AMPKIT_TESTS_RANKS_H
#define AMPKIT_TESTS_RANKS_H

#include "core/fixture.h"

extern amp_comm *world;
extern int32_t rank, ranks;

/* Sets those three, and attaches the test devices. Ends the process if there are too few ranks,
 * since the suite would then prove nothing. */
void join_ranks(int32_t least);

int64_t bytes_sent(void);

/* These need an open scope. */
amp_replica *replica_with(const amp_list *state, amp_dtype exchange_dtype, int64_t bucket_bytes);
bool is_same_on_all_ranks(uint64_t value);

#endif
