#include "base/options.h"
#include "optim/optimizer.h"
#include "tensor/launch.h"

#include <inttypes.h>
#include <math.h>

static const amp_schedule constant_rate = {0};

void amp_schedule_init(amp_schedule *schedule, size_t size)
{
    sized_init(schedule, size, &constant_rate, sizeof constant_rate);
}

amp_status amp_optimizer_set_schedule(amp_optimizer *optimizer, const amp_schedule *schedule)
{
    const char *call = "optimizer_set_schedule";
    amp_schedule ours = constant_rate;
    TRY(require_handle(optimizer, call, "the optimizer"));
    TRY(sized_read(call, &ours, sizeof ours, schedule));
    if (ours.warmup_steps < 0 || (ours.total_steps != 0 && ours.total_steps <= ours.warmup_steps))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: warmup_steps (%" PRId64 ") must be at least 0, and total_steps (%" PRId64
                    ") more than that, or 0",
                    call, ours.warmup_steps, ours.total_steps);
    if (!(ours.final_factor >= 0 && ours.final_factor <= 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: final_factor is %g; it must be from 0 to 1", call,
                    ours.final_factor);
    optimizer->schedule = ours;
    return AMP_OK;
}

amp_status amp_optimizer_get_schedule(const amp_optimizer *optimizer, amp_schedule *schedule,
                                      size_t size)
{
    const char *call = "optimizer_get_schedule";
    TRY(require_handle(optimizer, call, "the optimizer"));
    return sized_write(call, schedule, size, &optimizer->schedule, sizeof *schedule);
}

/* (t + offset) / length, held within 0 and 1. */
static value_id emit_progress(program *p, value_id t, int64_t offset, int64_t length)
{
    value_id progress = emit_div(p, emit_add(p, t, emit_constant(p, (double)offset)),
                                 emit_constant(p, (double)length));
    progress = emit_binary(p, AMP_OP_MAX, progress, emit_constant(p, 0));
    return emit_binary(p, AMP_OP_MIN, progress, emit_constant(p, 1));
}

amp_status schedule_compute_rate(const amp_optimizer *self, int64_t group, amp_tensor *steps,
                                 amp_tensor *rate)
{
    TRY(error_stuck());
    const amp_schedule *schedule = &self->schedule;
    program p;
    program_begin(&p, 1);
    value_id value = emit_constant(&p, self->groups[group].lr);
    if (schedule->warmup_steps > 0)
        value = emit_mul(&p, value, emit_progress(&p, 0, 1, schedule->warmup_steps));
    if (schedule->total_steps > 0) {
        value_id progress = emit_progress(&p, 0, -schedule->warmup_steps,
                                          schedule->total_steps - schedule->warmup_steps);
        value_id cosine =
            emit_unary(&p, AMP_OP_COS, emit_mul(&p, progress, emit_constant(&p, M_PI)));
        value_id factor = emit_mul_add(&p, emit_add(&p, cosine, emit_constant(&p, 1)),
                                       emit_constant(&p, (1 - schedule->final_factor) / 2),
                                       emit_constant(&p, schedule->final_factor));
        value = emit_mul(&p, value, factor);
    }
    program_output(&p, value);
    return tensor_run(&p, rate->dtype, &steps, &rate);
}

double amp_optimizer_get_lr(const amp_optimizer *optimizer, int64_t group)
{
    if (optimizer_check_group("optimizer_get_lr", optimizer, group) != AMP_OK)
        return NAN;
    amp_scope scope = amp_scope_begin();
    amp_tensor *rate = tensor_new_cell(device_host(), AMP_FLOAT64);
    schedule_compute_rate(optimizer, group, amp_scalar_int(amp_optimizer_step_count(optimizer)),
                          rate);
    double value = amp_item(rate);
    return scope_close(scope) == AMP_OK ? value : NAN;
}

int64_t amp_optimizer_step_count(const amp_optimizer *optimizer)
{
    int64_t count = 0;
    if (require_handle(optimizer, "optimizer_step_count", "the optimizer") != AMP_OK ||
        (optimizer->steps && amp_tensor_read(optimizer->steps, &count, AMP_INT64, 1) != AMP_OK))
        return -1;
    return count;
}
