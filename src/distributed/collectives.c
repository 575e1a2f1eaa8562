#include "distributed/collectives.h"

#include "base/integer.h"
#include "base/memory.h"
#include "tensor/launch.h"

#include <string.h>

/* MPI counts in int. */
enum { MAX_MESSAGE_BYTES = 1 << 30 };
enum { MAX_QUOTED_BYTES = 160 };

amp_status amp_comm_barrier(amp_comm *comm)
{
    const char *call = "comm_barrier";
    TRY(comm_check_usable(call, comm));
    if (comm_is_alone(comm))
        return AMP_OK;
    return consistency_run(call, &comm->check, rank_report_new("a barrier"));
}

static amp_status check_target(const char *call, const amp_comm *comm, const amp_tensor *tensor)
{
    TRY(comm_check_usable(call, comm));
    TRY(tensor_require(tensor, call, "the tensor"));
    const char *fault = tensor_why_unwritable(tensor);
    return fault ? FAIL(AMP_ERR_STATE, "%s: the tensor %s", call, fault) : AMP_OK;
}

/* ---- Broadcasting ---- */

static amp_status broadcast_through_host(const char *call, amp_comm *comm, mpi_channel channel,
                                         amp_tensor *tensor, int32_t root)
{
    bool is_writable = !tensor_why_unwritable(tensor);
    amp_tensor *dense = is_writable ? tensor_contiguous(tensor_on(tensor, device_host()))
                                    : tensor_copy_as(tensor, device_host(), tensor->dtype);
    TRY(error_stuck());
    TRY(tensor_prepare_access(dense, NULL));
    int64_t bytes = tensor_numel(dense) * dtype_bytes(dense->dtype);
    for (int64_t done = 0; done < bytes; done += MAX_MESSAGE_BYTES) {
        int32_t part = (int32_t)min_int(bytes - done, MAX_MESSAGE_BYTES);
        TRY(comm_outcome(call, comm,
                         comm->mpi->broadcast(channel, host_bytes(dense) + done, part, root)));
    }
    if (comm->place.rank == root || !is_writable)
        return AMP_OK;
    tensor_mark_changed(tensor);
    return dense == tensor ? AMP_OK : tensor_copy(tensor, dense);
}

amp_status broadcast_tensor(const char *call, amp_comm *comm, mpi_channel channel,
                            amp_tensor *tensor, int32_t root)
{
    amp_scope scope = amp_scope_begin();
    if (broadcast_through_host(call, comm, channel, tensor, root) != AMP_OK)
        comm->is_broken = true;
    return scope_close(scope);
}

amp_status amp_comm_broadcast(amp_comm *comm, amp_tensor *tensor, int32_t root)
{
    const char *call = "comm_broadcast";
    TRY(check_target(call, comm, tensor));
    if (root < 0 || root >= comm->place.size)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the root is %d, and the ranks are 0 to %d", call, root,
                    comm->place.size - 1);
    if (comm_is_alone(comm))
        return AMP_OK;
    TRY(consistency_run(call, &comm->check,
                        rank_report_new("a broadcast from rank %d of %s %s", root,
                                        amp_dtype_name(tensor->dtype),
                                        SHAPE_TEXT(tensor_shape_of(tensor)))));
    return broadcast_tensor(call, comm, comm->channel, tensor, root);
}

/* ---- Reducing ---- */

static const char *const op_names[] = {[AMP_COMM_SUM] = "sum",
                                       [AMP_COMM_MEAN] = "mean",
                                       [AMP_COMM_MIN] = "minimum",
                                       [AMP_COMM_MAX] = "maximum"};

static amp_status divide(amp_tensor *tensor, double divisor)
{
    program p;
    program_begin(&p, 1);
    program_output(&p, emit_div(&p, 0, emit_constant(&p, divisor)));
    return tensor_run(&p, tensor->dtype, &tensor, &tensor);
}

static amp_status reduce_through_host(const char *call, amp_comm *comm, amp_tensor *tensor,
                                      amp_comm_op op)
{
    amp_tensor *wide = tensor_copy_as(tensor, device_host(), dtype_compute(tensor->dtype));
    TRY(error_stuck());
    TRY(consistency_run(call, &comm->check,
                        rank_report_new("a %s of %s %s", op_names[op],
                                        amp_dtype_name(tensor->dtype),
                                        SHAPE_TEXT(tensor_shape_of(tensor)))));
    int64_t width = dtype_bytes(wide->dtype), bytes = tensor_numel(wide) * width;
    for (int64_t done = 0; done < bytes; done += MAX_MESSAGE_BYTES) {
        int32_t count = (int32_t)(min_int(bytes - done, MAX_MESSAGE_BYTES) / width);
        TRY(comm_outcome(
            call, comm,
            comm->mpi->all_reduce(comm->channel, host_bytes(wide) + done, count, wide->dtype, op)));
    }
    if (op == AMP_COMM_MEAN)
        TRY(divide(wide, comm->place.size));
    tensor_mark_changed(tensor);
    return tensor_copy(tensor, wide);
}

amp_status amp_comm_all_reduce(amp_comm *comm, amp_tensor *tensor, amp_comm_op op)
{
    const char *call = "comm_all_reduce";
    TRY(check_target(call, comm, tensor));
    if ((uint32_t)op >= COUNT_OF(op_names))
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not an amp_comm_op", call, (int)op);
    if (op == AMP_COMM_MEAN && !amp_dtype_is_floating(tensor->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: a mean needs a floating-point tensor, not %s", call,
                    amp_dtype_name(tensor->dtype));
    if (comm_is_alone(comm))
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    reduce_through_host(call, comm, tensor, op);
    return scope_close(scope);
}

/* ---- Comparing texts ---- */

static bool all_values_equal(const consistency_check *check)
{
    for (int32_t rank = 1; rank < check->comm->place.size; rank++)
        if (check->reports[rank].value != check->reports[0].value)
            return false;
    return true;
}

/* Quotes the line at `*text` and moves past it. The text is NULL after its last line. */
static rank_report next_line(const char **text)
{
    if (!*text)
        return rank_report_new("nothing more");
    const char *line = *text;
    size_t length = strcspn(line, "\n");
    rank_report report =
        rank_report_new("\"%.*s\"", (int)min_int((int64_t)length, MAX_QUOTED_BYTES), line);
    report.digest = digest_add(0, line, length);
    *text = line[length] ? line + length + 1 : NULL;
    return report;
}

amp_status check_same_text(const char *call, amp_comm *comm, const char *text)
{
    consistency_check *check = &comm->check;
    rank_report whole = rank_report_new("%s", call);
    whole.value = (int64_t)digest_add(0, text, strlen(text));
    TRY(consistency_run(call, check, whole));
    if (all_values_equal(check))
        return AMP_OK;

    int32_t rank = 0;
    do {
        TRY(consistency_start(call, check, next_line(&text)));
        TRY(consistency_wait(call, check));
        rank = consistency_first_mismatch(check);
    } while (rank == 0 && strcmp(check->reports[0].text, "nothing more") != 0);
    return FAIL(AMP_ERR_ARGUMENT, "%s: the ranks differ: rank 0 has %s, and rank %d has %s", call,
                check->reports[0].text, rank, check->reports[rank].text);
}

amp_status amp_comm_check_same(amp_comm *comm, const char *text)
{
    const char *call = "comm_check_same";
    TRY(comm_check_usable(call, comm));
    TRY(require_pointer(text, call, "the text"));
    return comm_is_alone(comm) ? AMP_OK : check_same_text(call, comm, text);
}
