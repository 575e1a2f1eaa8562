#include "process/ranks.h"

#include <errno.h>
#include <limits.h>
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
        return false;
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

amp_comm_info ranks_on_host(void)
{
    amp_comm_info info = {.local_size = 1};
    amp_comm_get_info(world, &info, sizeof info);
    return info;
}

int32_t ranks_share_threads(int32_t threads)
{
    int32_t share = threads / ranks_on_host().local_size;
    return threads && share == 0 ? 1 : share;
}

static bool check_same_flag(flag_id id, const char *value)
{
    char line[PATH_MAX + 64];
    snprintf(line, sizeof line, "%s--%s%s%s", value ? "" : "no ", flags[id].name,
             value && value[0] ? " " : "", value ? value : "");
    if (amp_comm_check_same(world, line) != AMP_ERR_ARGUMENT)
        return all_is_well();
    snprintf(line, sizeof line, "%s", amp_error_message());
    amp_error_clear();
    const char *after_call = strstr(line, ": ");
    return USAGE_ERROR("%s", after_call ? after_call + 2 : line);
}

bool ranks_check_same_flags(const flag_values *values)
{
    for (int id = 0; id < FLAG_COUNT && ranks_count() > 1; id++)
        if (id != FLAG_DEVICE && id != FLAG_THREADS && !check_same_flag(id, flag_text(values, id)))
            return false;
    return true;
}

/* ---- Leaving ---- */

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

static double greatest_of(double value)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *shared = amp_full(value, NULL, 0, AMP_FLOAT64, "cpu");
    value = amp_comm_all_reduce(world, shared, AMP_COMM_MAX) == AMP_OK ? amp_item(shared) : value;
    amp_scope_end(scope);
    return value;
}

static int report_as_rank(const failure *outcome, int32_t rank)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "rank %d: ", rank);
    stderr = real_stderr;
    return failure_report(outcome, rank == 0 ? "" : prefix);
}

int ranks_leave(const failure *outcome)
{
    if (!world || ranks_count() == 1)
        return failure_report(outcome, "");
    int32_t rank = amp_comm_rank(world);
    int64_t head_start = wait_for_others();
    if (head_start < 0) {
        failure lost = {.exit_status = EXIT_FAILED_RUN};
        snprintf(lost.message, sizeof lost.message, "%s", amp_error_message());
        return report_as_rank(outcome->exit_status ? outcome : &lost, rank);
    }
    /* Later failures are consequences of the first. Among equals, the lowest rank speaks. */
    double claim = outcome->exit_status ? (double)((head_start + 1) * ranks_count() - rank) : 0;
    bool speaks = greatest_of(claim) == claim && claim > 0;
    return (int)greatest_of(speaks ? report_as_rank(outcome, rank) : 0);
}
