#include "raw/loss_scale.h"

#include "base/error.h"
#include "base/options.h"
#include "device/program.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* The state as the device holds it. */
typedef struct cells {
    float scale;
    float stuck_at_floor;
    int64_t growth_tracker, overflow_tracker;
} cells;

#define CELL(self, field, dtype)                                                                   \
    ((amp_buffer){(self)->cells->handle, offsetof(cells, field), dtype})

static const amp_scaler_options defaults = {.init_scale = 65536,
                                            .growth_factor = 2,
                                            .backoff_factor = 0.5,
                                            .min_scale = 0x1p-14,
                                            .max_scale = FLT_MAX,
                                            .growth_interval = 2000,
                                            .hysteresis = 1,
                                            .enabled = true};

void amp_scaler_options_init(amp_scaler_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

static amp_status check_count(const char *call, const char *name, int64_t count, int64_t least)
{
    if (count < least || count > INT32_MAX)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %s is %" PRId64 "; it must be from %" PRId64 " to %d",
                    call, name, count, least, INT32_MAX);
    return AMP_OK;
}

static amp_status check_scale(const char *call, const amp_scaler_options *options, double scale)
{
    if (!(scale > 0 && scale <= FLT_MAX && (float)scale >= (float)options->min_scale &&
          (float)scale <= (float)options->max_scale))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: the scale is %g; it must be from min_scale (%g) to max_scale (%g)", call,
                    scale, options->min_scale, options->max_scale);
    return AMP_OK;
}

static amp_status check_state(const char *call, const amp_scaler_options *options,
                              const amp_scaler_state *state)
{
    TRY(check_scale(call, options, state->scale));
    if (!(state->growth_factor > 1 && isfinite(state->growth_factor)))
        return FAIL(AMP_ERR_ARGUMENT, "%s: growth_factor is %g; it must be finite and above 1",
                    call, state->growth_factor);
    if (!(state->backoff_factor > 0 && state->backoff_factor < 1))
        return FAIL(AMP_ERR_ARGUMENT, "%s: backoff_factor is %g; it must be between 0 and 1", call,
                    state->backoff_factor);
    TRY(check_count(call, "growth_interval", state->growth_interval, 1));
    TRY(check_count(call, "growth_tracker", state->growth_tracker, 0));
    return check_count(call, "overflow_tracker", state->overflow_tracker, 0);
}

amp_status loss_scale_init(const char *call, loss_scale *self, const amp_scaler_options *options)
{
    *self = (loss_scale){.options = defaults};
    amp_scaler_options *ours = &self->options;
    TRY(sized_read(call, ours, sizeof *ours, options));
    self->state = (amp_scaler_state){.size = sizeof self->state,
                                     .scale = ours->init_scale,
                                     .growth_factor = ours->growth_factor,
                                     .backoff_factor = ours->backoff_factor,
                                     .growth_interval = ours->growth_interval};
    if (!ours->enabled)
        return AMP_OK;
    if (!(ours->min_scale >= FLT_MIN && ours->min_scale <= ours->max_scale &&
          ours->max_scale <= FLT_MAX))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: min_scale (%g) and max_scale (%g) must be in order, within %g to %g", call,
                    ours->min_scale, ours->max_scale, (double)FLT_MIN, (double)FLT_MAX);
    TRY(check_count(call, "hysteresis", ours->hysteresis, 1));
    return check_state(call, ours, &self->state);
}

void loss_scale_destroy(loss_scale *self)
{
    if (self->device)
        pool_release(&self->device->memory, self->cells);
    self->device = NULL;
}

static amp_status upload(const loss_scale *self, amp_buffer cell, const void *value, size_t bytes)
{
    return DEVICE_CALL(self->device, upload, cell, value, bytes);
}

static amp_status upload_state(const loss_scale *self, const amp_scaler_state *state)
{
    cells values = {(float)state->scale, 0, state->growth_tracker, state->overflow_tracker};
    return upload(self, loss_scale_value(self), &values, sizeof values);
}

static amp_status download(const loss_scale *self, cells *values)
{
    return DEVICE_CALL(self->device, download, values, loss_scale_value(self), sizeof *values);
}

amp_status loss_scale_place(loss_scale *self, device *target)
{
    if (self->device)
        return AMP_OK;
    self->cells = pool_acquire(&target->memory, sizeof(cells), target->name);
    if (!self->cells)
        return AMP_ERR_MEMORY;
    self->device = target;
    amp_status status = upload_state(self, &self->state);
    if (status != AMP_OK)
        loss_scale_destroy(self);
    return status;
}

amp_buffer loss_scale_value(const loss_scale *self)
{
    return CELL(self, scale, AMP_FLOAT32);
}

/* The update's inputs. All but the last are its outputs too. */
enum { SCALE, STUCK_AT_FLOOR, GROWTH_TRACKER, OVERFLOW_TRACKER, OVERFLOW, UPDATE_INPUTS };

static value_id emit_scale_times(program *p, double factor)
{
    return emit_unary(p, AMP_OP_TO_FLOAT32, emit_mul(p, SCALE, emit_constant(p, factor)));
}

/* Growth stops at max_scale, and does not happen at all if it would leave float32. */
static value_id emit_grown_scale(program *p, const loss_scale *self)
{
    value_id grown = emit_scale_times(p, self->state.growth_factor);
    value_id finite = emit_binary(p, AMP_OP_LESS_EQUAL, grown, emit_constant(p, FLT_MAX));
    value_id ceiling = emit_constant(p, (float)self->options.max_scale);
    return emit_select(p, finite, emit_binary(p, AMP_OP_MIN, grown, ceiling), SCALE);
}

static void write_update(program *p, const loss_scale *self)
{
    program_begin(p, UPDATE_INPUTS);
    value_id zero = emit_constant(p, 0);
    value_id one = emit_constant(p, 1);
    value_id lowest = emit_constant(p, (float)self->options.min_scale);
    value_id hysteresis = emit_constant(p, (double)self->options.hysteresis);
    value_id interval = emit_constant(p, (double)self->state.growth_interval);

    value_id overflows = emit_select(p, OVERFLOW, emit_add(p, OVERFLOW_TRACKER, one), zero);
    value_id clean_steps = emit_select(p, OVERFLOW, zero, emit_add(p, GROWTH_TRACKER, one));
    value_id backs_off = emit_binary(p, AMP_OP_LESS_EQUAL, hysteresis, overflows);
    value_id grows = emit_binary(p, AMP_OP_LESS_EQUAL, interval, clean_steps);

    value_id lowered = emit_scale_times(p, self->state.backoff_factor);
    lowered = emit_binary(p, AMP_OP_MAX, lowered, lowest);
    value_id raised = emit_select(p, grows, emit_grown_scale(p, self), SCALE);
    value_id stuck = emit_mul(p, backs_off, emit_binary(p, AMP_OP_LESS_EQUAL, SCALE, lowest));

    program_output(p, emit_select(p, backs_off, lowered, raised));
    program_output(p, emit_binary(p, AMP_OP_MAX, STUCK_AT_FLOOR, stuck));
    program_output(p, emit_select(p, grows, zero, clean_steps));
    program_output(p, emit_binary(p, AMP_OP_MIN, overflows, hysteresis));
}

amp_status loss_scale_update(loss_scale *self, amp_buffer overflow)
{
    program p;
    write_update(&p, self);
    const amp_strided operands[UPDATE_INPUTS] = {
        [SCALE] = {.buffer = loss_scale_value(self)},
        [STUCK_AT_FLOOR] = {.buffer = CELL(self, stuck_at_floor, AMP_FLOAT32)},
        [GROWTH_TRACKER] = {.buffer = CELL(self, growth_tracker, AMP_INT64)},
        [OVERFLOW_TRACKER] = {.buffer = CELL(self, overflow_tracker, AMP_INT64)},
        [OVERFLOW] = {.buffer = overflow},
    };
    amp_pointwise_launch launch = {
        .compute = device_widest_float(self->device), .inputs = operands, .outputs = operands};
    return program_launch(&p, self->device, &launch);
}

amp_status loss_scale_set_value(const char *call, loss_scale *self, double scale)
{
    TRY(check_scale(call, &self->options, scale));
    float narrow = (float)scale;
    return upload(self, loss_scale_value(self), &narrow, sizeof narrow);
}

amp_status loss_scale_check_floor(const char *call, loss_scale *self)
{
    cells values = {0};
    TRY(download(self, &values));
    if (values.stuck_at_floor == 0)
        return AMP_OK;
    const float cleared = 0;
    TRY(upload(self, CELL(self, stuck_at_floor, AMP_FLOAT32), &cleared, sizeof cleared));
    return FAIL(AMP_ERR_OVERFLOW,
                "%s: gradients are inf or NaN even at the minimum scale, %g, so no scale can cure "
                "it. The step was skipped. Look for NaN in the data, an overflow in the forward "
                "pass, or too high a learning rate",
                call, self->options.min_scale);
}

amp_status loss_scale_get_state(const loss_scale *self, amp_scaler_state *state)
{
    *state = self->state;
    if (!self->options.enabled) {
        state->scale = 1;
    } else if (self->device) {
        cells values = {0};
        TRY(download(self, &values));
        state->scale = values.scale;
        state->growth_tracker = values.growth_tracker;
        state->overflow_tracker = values.overflow_tracker;
    }
    return AMP_OK;
}

amp_status loss_scale_set_state(const char *call, loss_scale *self, const amp_scaler_state *state)
{
    TRY(require_pointer(state, call, "the state"));
    if (!self->options.enabled)
        return AMP_OK;
    amp_scaler_state ours = {0};
    TRY(sized_read(call, &ours, sizeof ours, state));
    TRY(check_state(call, &self->options, &ours));
    if (self->device)
        TRY(upload_state(self, &ours));
    self->state = ours;
    return AMP_OK;
}
