#include "graph/guards.h"

#include "autocast/override.h"
#include "base/memory.h"

#include <ampkit/autograd.h>
#include <ampkit/device.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Returns false, for a guard that has failed. */
PRINTF_LIKE(2) static bool explain(char *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (why)
        vsnprintf(why, REASON_BYTES, format, arguments);
    va_end(arguments);
    return false;
}

static const char *on_or_off(bool flag)
{
    return flag ? "on" : "off";
}

/* ---- Tensors ---- */

tensor_form form_of(const amp_tensor *tensor)
{
    if (!tensor || amp_is_none(tensor))
        return (tensor_form){0};
    tensor_form form = {.device = tensor_device(tensor),
                        .layout = tensor->layout,
                        .dtype = tensor->dtype,
                        .is_number = tensor->is_number,
                        .requires_grad = tensor->requires_grad,
                        .is_outdated =
                            tensor->is_view && tensor->rewrites_seen != tensor->storage->rewrites};
    form.layout.offset = 0;
    return form;
}

static bool have_same_strides(const tensor_layout *a, const tensor_layout *b)
{
    return memcmp(a->strides, b->strides, (size_t)a->shape.ndim * sizeof(int64_t)) == 0;
}

bool form_fits(const tensor_form *form, const amp_tensor *tensor)
{
    tensor_form now = form_of(tensor);
    return now.device == form->device && now.dtype == form->dtype &&
           now.is_number == form->is_number && now.requires_grad == form->requires_grad &&
           now.is_outdated == form->is_outdated &&
           shape_equal(&now.layout.shape, &form->layout.shape) &&
           have_same_strides(&now.layout, &form->layout);
}

static tensor_shape strides_of(const tensor_layout *layout)
{
    tensor_shape strides = {.ndim = layout->shape.ndim};
    memcpy(strides.dims, layout->strides, sizeof strides.dims);
    return strides;
}

static bool explain_form(char *why, const char *who, const tensor_form *then, tensor_form now)
{
    const tensor_shape *shape = &now.layout.shape;
    tensor_shape strides = strides_of(&now.layout), old_strides = strides_of(&then->layout);
    if (!now.device || !then->device)
        return explain(why, "%s is now %s", who, now.device ? "given" : "absent");
    if (now.device != then->device)
        return explain(why, "the device of %s is %s, was %s", who, now.device->name,
                       then->device->name);
    if (now.dtype != then->dtype)
        return explain(why, "the dtype of %s is %s, was %s", who, amp_dtype_name(now.dtype),
                       amp_dtype_name(then->dtype));
    if (!shape_equal(shape, &then->layout.shape))
        return explain(why, "the shape of %s is %s, was %s", who, SHAPE_TEXT(shape),
                       SHAPE_TEXT(&then->layout.shape));
    if (!shape_equal(&strides, &old_strides))
        return explain(why, "the strides of %s are %s, were %s", who, SHAPE_TEXT(&strides),
                       SHAPE_TEXT(&old_strides));
    if (now.requires_grad != then->requires_grad)
        return explain(why, "requires_grad of %s is %s, was %s", who, on_or_off(now.requires_grad),
                       on_or_off(then->requires_grad));
    return explain(why, "%s is %s %s", who, now.is_number || now.is_outdated ? "now" : "no longer",
                   now.is_number != then->is_number ? "a plain number" : "an outdated view");
}

static const amp_tensor *tensor_at(const guards *self, amp_tensor *const *arguments, int64_t index)
{
    return index < self->argument_count ? arguments[index] : self->tensors[index].captured;
}

int32_t repeated_argument(amp_tensor *const *arguments, int32_t index)
{
    for (int32_t i = 0; i < index; i++)
        if (arguments[i] == arguments[index])
            return amp_is_none(arguments[i]) ? -1 : i;
    return -1;
}

/* Code may ask whether two are one, as attention does of its query and key. */
static bool repeats_hold(const guards *self, amp_tensor *const *arguments, char *why)
{
    for (int32_t i = 1; i < self->argument_count; i++) {
        int32_t now = repeated_argument(arguments, i), then = self->tensors[i].repeats;
        if (now != then)
            return explain(why, "input %d is %s the same tensor as input %d", i,
                           now >= 0 ? "now" : "no longer", now >= 0 ? now : then);
    }
    return true;
}

bool guards_see_aliasing(const guards *self, amp_tensor *const *arguments)
{
    for (int64_t written = 0; written < self->tensor_count; written++)
        for (int64_t i = 0; self->tensors[written].is_written && i < self->tensor_count; i++)
            if (i != written && self->tensors[i].form.device && self->tensors[i].repeats < 0 &&
                tensors_may_share_memory(tensor_at(self, arguments, written),
                                         tensor_at(self, arguments, i)))
                return true;
    return false;
}

static bool tensors_hold(const guards *self, amp_tensor *const *arguments, char *why)
{
    for (int32_t i = 0; i < self->tensor_count; i++) {
        const guarded_tensor *guard = &self->tensors[i];
        const amp_tensor *tensor = tensor_at(self, arguments, i);
        bool fits = form_fits(&guard->form, tensor);
        if (fits && !(guard->is_written && tensor->storage->read_only))
            continue;
        char who[40] = "a parameter or other tensor";
        if (why && !guard->captured)
            snprintf(who, sizeof who, "input %d", i);
        return fits ? explain(why, "%s is read-only", who)
                    : why && explain_form(why, who, &guard->form, form_of(tensor));
    }
    if (!repeats_hold(self, arguments, why))
        return false;
    return !guards_see_aliasing(self, arguments) ||
           explain(why, "a tensor that is changed in place shares memory with another");
}

amp_status guards_add_argument(guards *self, amp_tensor *const *arguments)
{
    TRY(RESERVE(self->tensors, self->tensor_capacity, self->tensor_count + 1));
    int32_t index = self->argument_count++;
    self->tensors[self->tensor_count++] = (guarded_tensor){
        .form = form_of(arguments[index]), .repeats = repeated_argument(arguments, index)};
    return AMP_OK;
}

amp_status guards_add_captured(guards *self, amp_tensor *tensor)
{
    TRY(RESERVE(self->tensors, self->tensor_capacity, self->tensor_count + 1));
    self->tensors[self->tensor_count++] =
        (guarded_tensor){.form = form_of(tensor), .captured = amp_retain(tensor), .repeats = -1};
    return AMP_OK;
}

/* ---- Modules ---- */

amp_status guards_add_state(guards *self, guarded_state state)
{
    TRY(RESERVE(self->states, self->state_capacity, self->state_count + 1));
    memcpy(&state.value, state.state, state.bytes);
    amp_retain(state.owner);
    self->states[self->state_count++] = state;
    return AMP_OK;
}

static bool states_hold(const guards *self, char *why)
{
    for (int64_t i = 0; i < self->state_count; i++) {
        const guarded_state *guard = &self->states[i];
        if (memcmp(guard->state, &guard->value, guard->bytes) != 0)
            return explain(why, "the %s of the module \"%.64s\" has changed", guard->what,
                           guard->name);
    }
    return true;
}

/* ---- The thread ---- */

void guards_begin(guards *self)
{
    self->grad_enabled = amp_is_grad_enabled();
    self->autocast = *autocast_thread_state();
    amp_retain(self->autocast.overrides);
    self->matmul = amp_get_autocast_matmul_mode();
}

static const device_type *type_numbered(int32_t number)
{
    const char *name = amp_device_type_name(number);
    return name ? device_type_named(name) : NULL;
}

void guards_add_dtypes(guards *self, uint32_t types)
{
    types |= self->autocast.enabled_types;
    for (int32_t i = 0; i < MAX_DEVICE_TYPES; i++)
        if (types >> i & 1 && type_numbered(i))
            self->types[self->type_count++] = type_numbered(i);
}

bool guards_match_thread(const guards *self)
{
    const autocast_state *now = autocast_thread_state(), *then = &self->autocast;
    bool same = now->enabled_types == then->enabled_types &&
                now->cache_disabled == then->cache_disabled &&
                amp_get_autocast_matmul_mode() == self->matmul &&
                amp_is_grad_enabled() == self->grad_enabled;
    for (int32_t i = 0; same && type_numbered(i); i++)
        same =
            autocast_dtype_in(now, type_numbered(i)) == autocast_dtype_in(then, type_numbered(i));
    return same;
}

void guards_restore_thread(const guards *self)
{
    autocast_state *state = autocast_thread_state();
    override *chain = state->overrides; /* only regions change it, and they have been closed */
    *state = self->autocast;
    state->overrides = chain;
    amp_set_grad_enabled(self->grad_enabled);
}

static bool are_same_overrides(const override *a, const override *b)
{
    for (; a && b && a != b; a = a->outer, b = b->outer)
        if (a->kind != b->kind || a->policy != b->policy || a->module != b->module ||
            strcmp(a->name, b->name) != 0)
            return false;
    return a == b;
}

static bool autocast_holds(const guards *self, char *why)
{
    const autocast_state *now = autocast_thread_state(), *then = &self->autocast;
    if (now->enabled_types != then->enabled_types) {
        const device_type *type =
            type_numbered(__builtin_ctz(now->enabled_types ^ then->enabled_types));
        bool enabled = autocast_is_enabled(type);
        return explain(why, "autocast on %s is %s, was %s", type->name, on_or_off(enabled),
                       on_or_off(!enabled));
    }
    for (int32_t i = 0; i < self->type_count; i++) {
        amp_dtype dtype = autocast_dtype(self->types[i]);
        amp_dtype traced = autocast_dtype_in(then, self->types[i]);
        if (dtype != traced)
            return explain(why, "the autocast dtype of %s is %s, was %s", self->types[i]->name,
                           amp_dtype_name(dtype), amp_dtype_name(traced));
    }
    if (now->cache_disabled != then->cache_disabled)
        return explain(why, "autocast's cache is %s, was %s", on_or_off(then->cache_disabled),
                       on_or_off(now->cache_disabled));
    if (amp_get_autocast_matmul_mode() != self->matmul)
        return explain(why, "the matmul mode is no longer %s",
                       self->matmul == AMP_MATMUL_FAST ? "fast" : "exact");
    const char *registered = policy_reads_find_changed(&self->policies);
    if (registered)
        return explain(why, "a policy has been registered for \"%.64s\"", registered);
    return are_same_overrides(now->overrides, then->overrides) ||
           explain(why, "the overrides have changed");
}

/* ---- All of them ---- */

bool guards_hold(const guards *self, amp_tensor *const *arguments, int32_t count, char *why)
{
    if (amp_is_grad_enabled() != self->grad_enabled)
        return explain(why, "grad mode is %s, was %s", on_or_off(!self->grad_enabled),
                       on_or_off(self->grad_enabled));
    if (count != self->argument_count)
        return explain(why, "there are %d inputs, were %d", count, self->argument_count);
    return autocast_holds(self, why) && states_hold(self, why) &&
           tensors_hold(self, arguments, why);
}

void guards_destroy(guards *self)
{
    for (int64_t i = 0; i < self->tensor_count; i++)
        amp_release(self->tensors[i].captured);
    for (int64_t i = 0; i < self->state_count; i++)
        amp_release(self->states[i].owner);
    amp_release(self->autocast.overrides);
    policy_reads_destroy(&self->policies);
    free(self->tensors);
    free(self->states);
}
