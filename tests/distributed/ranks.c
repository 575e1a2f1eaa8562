#include "distributed/ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

amp_comm *world;
int32_t rank, ranks;

void join_ranks(int32_t least)
{
    attach_test_devices();
    world = amp_comm_world();
    rank = amp_comm_rank(world);
    ranks = amp_comm_size(world);
    if (ranks >= least)
        return;
    fprintf(stderr, "this suite needs %d ranks, and has %d. %s\n", least, ranks,
            amp_error_message());
    exit(EXIT_FAILURE);
}

int64_t bytes_sent(void)
{
    amp_comm_info info = {0};
    amp_comm_get_info(world, &info, sizeof info);
    return info.gradient_bytes_sent;
}

amp_replica *replica_with(const amp_list *state, amp_dtype exchange_dtype, int64_t bucket_bytes)
{
    amp_replica_options options;
    amp_replica_options_init(&options, sizeof options);
    options.exchange_dtype = exchange_dtype;
    options.bucket_bytes = bucket_bytes;
    return amp_replica_new(world, state, &options);
}

bool is_same_on_all_ranks(uint64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIx64, value);
    return amp_comm_check_same(world, text) == AMP_OK;
}
