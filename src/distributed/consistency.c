#include "distributed/consistency.h"

#include "base/integer.h"
#include "base/memory.h"
#include "distributed/comm.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* A rank may wait long, for one that saves, say. It then sleeps for a small part of the time that
 * it has waited, and so leaves its CPU to others at little cost. */
enum { EAGER_NANOSECONDS = 500000, SLEEP_SHARE = 32, MAX_SLEEP_NANOSECONDS = 1000000 };

amp_status consistency_init(consistency_check *self, amp_comm *comm)
{
    self->comm = comm;
    self->reports = memory_new((size_t)comm->place.size, sizeof *self->reports);
    return self->reports ? AMP_OK : AMP_ERR_MEMORY;
}

void consistency_destroy(consistency_check *self)
{
    if (self->comm && !self->comm->is_broken)
        free(self->reports);
}

rank_report rank_report_new(const char *format, ...)
{
    rank_report report = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report.text, sizeof report.text, format, arguments);
    va_end(arguments);
    return report;
}

/* FNV-1a, but for its start. */
uint64_t digest_add(uint64_t digest, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    return digest;
}

amp_status consistency_start(const char *call, consistency_check *self, rank_report report)
{
    amp_comm *comm = self->comm;
    self->reports[comm->place.rank] = report;
    return comm_outcome(
        call, comm,
        comm->mpi->start_all_gather(comm->channel, self->reports, sizeof report, &self->request));
}

amp_status consistency_test(const char *call, consistency_check *self, bool *is_done)
{
    return comm_outcome(call, self->comm, self->comm->mpi->test(self->request, is_done));
}

static int64_t nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void pause_after(int64_t waited)
{
    struct timespec nap = {.tv_nsec = min_int(waited / SLEEP_SHARE, MAX_SLEEP_NANOSECONDS)};
    if (waited < EAGER_NANOSECONDS)
        sched_yield();
    else
        nanosleep(&nap, NULL);
}

amp_status consistency_wait(const char *call, consistency_check *self)
{
    for (int64_t began = nanoseconds_now();; pause_after(nanoseconds_now() - began)) {
        bool is_done = false;
        TRY(consistency_test(call, self, &is_done));
        if (is_done)
            return AMP_OK;
    }
}

int32_t consistency_first_mismatch(const consistency_check *self)
{
    const rank_report *first = &self->reports[0];
    for (int32_t rank = 1; rank < self->comm->place.size; rank++)
        if (self->reports[rank].digest != first->digest ||
            strcmp(self->reports[rank].text, first->text) != 0)
            return rank;
    return 0;
}

amp_status consistency_compare(const char *call, const consistency_check *self)
{
    int32_t rank = consistency_first_mismatch(self);
    const char *first = self->reports[0].text, *other = self->reports[rank].text;
    if (rank == 0)
        return AMP_OK;
    if (strcmp(first, other) == 0)
        return FAIL(AMP_ERR_STATE, "%s: ranks 0 and %d are both at %s, but with different tensors",
                    call, rank, first);
    return FAIL(AMP_ERR_STATE, "%s: the ranks are out of step: rank 0 is at %s, and rank %d at %s",
                call, first, rank, other);
}

amp_status consistency_run(const char *call, consistency_check *self, rank_report report)
{
    TRY(consistency_start(call, self, report));
    TRY(consistency_wait(call, self));
    return consistency_compare(call, self);
}
