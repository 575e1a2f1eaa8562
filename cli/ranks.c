#include "ranks.h"

#include "failure.h"
#include "stop_signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static amp_comm *world; /* NULL if there was none to join */
static FILE *real_stderr;

/* The streams and not their descriptors, so that MPI's own messages still get out. */
static bool fall_silent(void)
{
    FILE *nowhere = fopen("/dev/null", "we");
    if (!nowhere)
        return FAIL("/dev/null: %s", strerror(errno));
    stdout = stderr = nowhere;
    return true;
}

bool ranks_join(void)
{
    real_stderr = stderr;
    world = amp_comm_world();
    if (!world)
        return succeeded(amp_error_code());
    /* A process that this one starts has the launcher's variables, and is no rank. */
    setenv("AMPKIT_MPI", "0", true);
    return ranks_is_first() || fall_silent();
}

bool ranks_is_first(void)
{
    return amp_comm_rank(world) == 0;
}

int32_t ranks_count(void)
{
    return amp_comm_size(world);
}

bool ranks_reduce(double *values, int64_t count, amp_comm_op op)
{
    if (ranks_count() == 1)
        return true;
    amp_scope scope = amp_scope_begin();
    amp_tensor *shared = amp_from_data(values, &count, 1, AMP_FLOAT64, "cpu");
    if (amp_comm_all_reduce(world, shared, op) == AMP_OK)
        amp_tensor_read(shared, values, AMP_FLOAT64, count);
    return amp_scope_end(scope) == AMP_OK;
}

bool ranks_must_stop(void)
{
    double requested = stop_was_requested();
    return !ranks_reduce(&requested, 1, AMP_COMM_MAX) || requested != 0;
}

/* Returns how many of the others' calls this rank has made fail by being here already, or -1 if it
 * cannot reach them. No other code takes a barrier, so they too end up here. */
static int64_t wait_for_others(void)
{
    int64_t calls = 0;
    amp_status status = amp_comm_barrier(world);
    for (; status == AMP_ERR_STATE; status = amp_comm_barrier(world))
        calls++;
    return status == AMP_OK ? calls : -1;
}

static bool is_greatest(double value)
{
    double greatest = value;
    ranks_reduce(&greatest, 1, AMP_COMM_MAX);
    return value == greatest;
}

static int report_as_rank(int32_t rank)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "rank %d: ", rank);
    stderr = real_stderr;
    return failure_report(rank == 0 ? "" : prefix);
}

int ranks_leave(void)
{
    if (!world || ranks_count() == 1)
        return failure_report("");
    int32_t rank = amp_comm_rank(world);
    int64_t head_start = wait_for_others();
    if (head_start < 0) {
        succeeded(amp_error_code());
        return report_as_rank(rank);
    }
    /* Later failures are consequences of the first. Among equals, the lowest rank speaks. */
    double claim = failure_status() ? (double)((head_start + 1) * ranks_count() - rank) : 0;
    double status = is_greatest(claim) && claim > 0 ? report_as_rank(rank) : 0;
    ranks_reduce(&status, 1, AMP_COMM_MAX);
    return (int)status;
}
