#include "base/memory.h"
#include "base/options.h"
#include "raw/loss_scale.h"
#include "scaler/floor.h"
#include "scaler/inf_check.h"
#include "scaler/shared_found_inf.h"
#include "scaler/unscale.h"
#include "tape/node.h"
#include "tensor/launch.h"

#include <ampkit/ops.h>
#include <ampkit/scaler.h>

#include <math.h>

struct amp_scaler {
    object object;
    loss_scale scale;
    /* Preallocated for update to merge the found_inf flags, so that it cannot fail. */
    amp_tensor *any_overflow;

    /* This iteration: its number, and an inf check for each optimizer that was unscaled or
     * stepped. */
    scale_id iteration;
    inf_check *checks;
    int64_t check_count, check_capacity;
    const error_state *thread; /* that last worked on it, */
    uint64_t recoveries;       /* and its count of error recoveries at that time */

    bool has_stepped;         /* the latest step got as far as the optimizer */
    amp_tensor *last_skipped; /* the latest step's found_inf; NULL if the scaler is disabled */
};

static bool is_enabled(const amp_scaler *self)
{
    return self->scale.options.enabled;
}

double scaler_floor(const amp_scaler *scaler)
{
    return scaler->scale.options.min_scale;
}

/* No two iterations have one number, even those of two scalers. */
static void renumber_iteration(amp_scaler *self)
{
    static _Atomic scale_id next = SCALE_FIRST_ITERATION;
    self->iteration = atomic_fetch_add_explicit(&next, 1, memory_order_relaxed);
}

static void end_iteration(amp_scaler *self, bool abandoned)
{
    while (self->check_count > 0)
        inf_check_close(&self->checks[--self->check_count], abandoned);
}

static void destroy_scaler(void *handle)
{
    amp_scaler *self = handle;
    end_iteration(self, false);
    free(self->checks);
    amp_release(self->any_overflow);
    amp_release(self->last_skipped);
    loss_scale_destroy(&self->scale);
}

amp_scaler *amp_scaler_new(const char *device_type_name, const amp_scaler_options *options)
{
    int32_t index = -1;
    device_type *type = device_type_parse("scaler_new", device_type_name, &index);
    amp_scaler *self = type ? object_new(sizeof *self, destroy_scaler) : NULL;
    if (!self || loss_scale_init("scaler_new", &self->scale, options) != AMP_OK) {
        amp_release(self);
        return NULL;
    }
    if (is_enabled(self) && device_warn_if_missing(type, index, "the gradient scaler"))
        self->scale.options.enabled = false;
    renumber_iteration(self);
    return scope_adopt(self);
}

/* ---- Scaling ---- */

/* A copy, which a graph can keep however the scale changes. */
static amp_tensor *current_scale(const amp_scaler *self)
{
    device *where = self->scale.device;
    amp_tensor *copy = tensor_new_cell(where, AMP_FLOAT32);
    if (!copy)
        return NULL;
    amp_copy_launch launch = {.size = sizeof launch,
                              .dst = {.buffer = tensor_buffer(copy)},
                              .src = {.buffer = loss_scale_value(&self->scale)}};
    return DEVICE_CALL(where, copy, &launch) == AMP_OK ? copy : NULL;
}

static amp_status place(amp_scaler *self, device *where)
{
    if (self->scale.device)
        return AMP_OK;
    tensor_assign(&self->any_overflow, tensor_new_cell(where, AMP_FLOAT32));
    TRY(error_stuck());
    return loss_scale_place(&self->scale, where);
}

amp_tensor *amp_scaler_scale(amp_scaler *scaler, amp_tensor *loss)
{
    if (require_handle(scaler, "scaler_scale", "the scaler") != AMP_OK ||
        tensor_require(loss, "scaler_scale", "the loss") != AMP_OK)
        return NULL;
    if (!is_enabled(scaler))
        return scope_adopt(amp_retain(loss));
    TRACE_HOOK(graph_break("it uses a scaler"));
    if (scaler->thread == error_thread_state() && scaler->recoveries != error_recoveries())
        end_iteration(scaler, true);
    amp_scope scope = amp_scope_begin();
    amp_tensor *scaled = NULL;
    if (place(scaler, tensor_device(loss)) == AMP_OK)
        scaled = amp_mul(loss, tensor_on(current_scale(scaler), tensor_device(loss)));
    if (scaled && scaled->node)
        scaled->node->scale = scaler->iteration;
    return scope_return(scope, scaled);
}

/* ---- Unscaling and stepping ---- */

static amp_status check_usable(const char *call, const amp_scaler *self)
{
    TRY(error_stuck());
    TRY(require_handle(self, call, "the scaler"));
    if (is_enabled(self) && !self->scale.device)
        return FAIL(AMP_ERR_STATE,
                    "%s: no loss has been scaled yet; run backward on the scaled loss first", call);
    return AMP_OK;
}

/* A rank with no samples has scaled no loss, and still has the others' scaled gradients. */
static amp_status check_usable_for(const char *call, amp_scaler *self,
                                   const amp_optimizer *optimizer)
{
    device *where = NULL;
    if (self && optimizer && is_enabled(self) && !self->scale.device &&
        optimizer_is_replicated(optimizer)) {
        amp_scope scope = amp_scope_begin();
        if (optimizer_find_device(call, optimizer, &where) == AMP_OK && where)
            place(self, where);
        TRY(scope_close(scope));
    }
    TRY(check_usable(call, self));
    return require_handle(optimizer, call, "the optimizer");
}

static inf_check *find_inf_check(const amp_scaler *self, const amp_optimizer *optimizer)
{
    for (int64_t i = 0; i < self->check_count; i++)
        if (self->checks[i].optimizer == optimizer)
            return &self->checks[i];
    return NULL;
}

static inf_check_stage stage_of(const amp_scaler *self, const amp_optimizer *optimizer)
{
    const inf_check *found = find_inf_check(self, optimizer);
    return found ? found->stage : INF_CHECK_PENDING;
}

/* Unscales the optimizer's gradients, and updates its inf check. */
static inf_check *unscale_and_check(const char *call, amp_scaler *self, amp_optimizer *optimizer)
{
    self->thread = error_thread_state();
    self->recoveries = error_recoveries();
    inf_check *found = find_inf_check(self, optimizer);
    if (!found) {
        if (RESERVE(self->checks, self->check_capacity, self->check_count + 1) != AMP_OK)
            return NULL;
        found = &self->checks[self->check_count++];
        *found = (inf_check){.optimizer = amp_retain(optimizer)};
    }
    amp_status status = inf_check_refresh(call, found, current_scale(self), self->iteration);
    return status == AMP_OK ? found : NULL;
}

amp_status amp_scaler_unscale(amp_scaler *scaler, amp_optimizer *optimizer)
{
    const char *call = "scaler_unscale";
    TRY(check_usable_for(call, scaler, optimizer));
    if (!is_enabled(scaler))
        return AMP_OK;
    inf_check_stage stage = stage_of(scaler, optimizer);
    if (stage != INF_CHECK_PENDING)
        return FAIL(AMP_ERR_STATE, "%s: this optimizer was already %s since the last update", call,
                    stage == INF_CHECK_STEPPED ? "stepped" : "unscaled");
    amp_scope scope = amp_scope_begin();
    unscale_and_check(call, scaler, optimizer);
    return scope_close(scope);
}

static amp_status step_if_finite(const char *call, amp_scaler *self, amp_optimizer *optimizer)
{
    if (stage_of(self, optimizer) == INF_CHECK_STEPPED)
        return FAIL(AMP_ERR_STATE, "%s: this optimizer was already stepped since the last update",
                    call);
    device *where = NULL;
    TRY(optimizer_find_device(call, optimizer, &where));
    if (!where)
        return FAIL(AMP_ERR_STATE,
                    "%s: no parameter of this optimizer has a gradient; run backward first", call);
    inf_check *found = unscale_and_check(call, self, optimizer);
    if (!found)
        return error_last();
    TRY(share_overflow(call, &self->scale, found, 1, found->overflow));
    TRY(optimizer_step_unless(optimizer, found->overflow));
    inf_check_mark_stepped(found);
    tensor_assign(&self->last_skipped, found->overflow);
    return AMP_OK;
}

amp_status amp_scaler_step(amp_scaler *scaler, amp_optimizer *optimizer)
{
    const char *call = "scaler_step";
    if (scaler)
        scaler->has_stepped = false;
    TRY(check_usable_for(call, scaler, optimizer));
    amp_scope scope = amp_scope_begin();
    if (is_enabled(scaler))
        step_if_finite(call, scaler, optimizer);
    else
        amp_optimizer_step(optimizer);
    TRY(scope_close(scope));
    scaler->has_stepped = true;
    return AMP_OK;
}

/* ---- Updating ---- */

static amp_status update_scale(amp_scaler *self)
{
    device *where = self->scale.device;
    bool checked = false;
    TRY(tensor_fill(self->any_overflow, 0));
    for (int64_t i = 0; i < self->check_count; i++) {
        if (self->checks[i].stage == INF_CHECK_PENDING)
            continue;
        TRY(merge_overflow(self->any_overflow, tensor_on(self->checks[i].overflow, where)));
        checked = true;
    }
    if (!checked)
        return FAIL(AMP_ERR_STATE,
                    "scaler_update: no optimizer was unscaled or stepped since the last update");
    /* Again, for optimizers that were only unscaled or whose parameters are this rank's alone. */
    TRY(share_overflow("scaler_update", &self->scale, self->checks, self->check_count,
                       self->any_overflow));
    TRY(loss_scale_update(&self->scale, tensor_buffer(self->any_overflow)));
    end_iteration(self, false);
    renumber_iteration(self);
    if (!device_has(where, AMP_BACKEND_HOST_MEMORY))
        return AMP_OK;
    return loss_scale_check_floor("scaler_update", &self->scale);
}

amp_status amp_scaler_update(amp_scaler *scaler)
{
    TRY(check_usable("scaler_update", scaler));
    if (!is_enabled(scaler))
        return AMP_OK;
    amp_scope scope = amp_scope_begin();
    update_scale(scaler);
    return scope_close(scope);
}

amp_status amp_scaler_update_to(amp_scaler *scaler, double scale)
{
    TRY(check_usable("scaler_update_to", scaler));
    if (!is_enabled(scaler))
        return AMP_OK;
    TRY(loss_scale_set_value("scaler_update_to", &scaler->scale, scale));
    end_iteration(scaler, false);
    renumber_iteration(scaler);
    return AMP_OK;
}

/* ---- Queries. They wait anyway, so they report what an update could not. ---- */

static amp_status catch_up(const char *call, amp_scaler *self)
{
    TRY(require_handle(self, call, "the scaler"));
    /* The report comes only once, and a sticky error would hide it. */
    bool can_report = self->scale.device && error_stuck() == AMP_OK;
    return can_report ? loss_scale_check_floor(call, &self->scale) : AMP_OK;
}

bool amp_scaler_last_step_applied(amp_scaler *scaler)
{
    return catch_up("scaler_last_step_applied", scaler) == AMP_OK && scaler->has_stepped &&
           (!scaler->last_skipped || amp_item(scaler->last_skipped) == 0);
}

amp_status amp_scaler_get_state(amp_scaler *scaler, amp_scaler_state *state, size_t size)
{
    amp_scaler_state ours;
    TRY(catch_up("scaler_get_state", scaler));
    TRY(loss_scale_get_state(&scaler->scale, &ours));
    return sized_write("scaler_get_state", state, size, &ours, sizeof ours);
}

double amp_scaler_get_scale(amp_scaler *scaler)
{
    amp_scaler_state state = {.scale = NAN};
    amp_scaler_get_state(scaler, &state, sizeof state);
    return state.scale;
}

amp_status amp_scaler_set_state(amp_scaler *scaler, const amp_scaler_state *state)
{
    TRY(error_stuck());
    TRY(require_handle(scaler, "scaler_set_state", "the scaler"));
    amp_scaler_state before;
    TRY(loss_scale_get_state(&scaler->scale, &before));
    TRY(loss_scale_set_state("scaler_set_state", &scaler->scale, state));
    if (is_enabled(scaler) && (float)scaler->scale.state.scale != (float)before.scale)
        renumber_iteration(scaler);
    return AMP_OK;
}

bool amp_scaler_is_enabled(const amp_scaler *scaler)
{
    return require_handle(scaler, "scaler_is_enabled", "the scaler") == AMP_OK &&
           is_enabled(scaler);
}
