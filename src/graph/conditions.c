#include "graph/conditions.h"

#include "autocast/override.h"
#include "raw/policy.h"

#include <ampkit/autograd.h>
#include <ampkit/device.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool explain_change(char *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (why)
        vsnprintf(why, REASON_BYTES, format, arguments);
    va_end(arguments);
    return true;
}

static bool explain_switch(char *why, const char *what, const char *whose, bool is_on)
{
    return explain_change(why, "%s%s is %s, was %s", what, whose, is_on ? "on" : "off",
                          is_on ? "off" : "on");
}

/* ---- Tensors ---- */

tensor_form form_of(const amp_tensor *tensor)
{
    if (amp_is_none(tensor))
        return (tensor_form){0};
    tensor_form form = {tensor_device(tensor), tensor->layout, tensor->dtype, tensor->is_number,
                        tensor->requires_grad};
    form.layout.offset = 0;
    return form;
}

static tensor_shape strides_of(const tensor_layout *layout)
{
    tensor_shape strides = {.ndim = layout->shape.ndim};
    memcpy(strides.dims, layout->strides, sizeof strides.dims);
    return strides;
}

bool forms_differ(const tensor_form *then, const tensor_form *now, const char *who, char *why)
{
    const tensor_shape *shape = &now->layout.shape;
    tensor_shape strides = strides_of(&now->layout), old_strides = strides_of(&then->layout);
    if (!now->device != !then->device)
        return explain_change(why, "%s is now %s", who, now->device ? "given" : "absent");
    if (now->device != then->device)
        return explain_change(why, "the device of %s is %s, was %s", who, now->device->name,
                              then->device->name);
    if (now->dtype != then->dtype)
        return explain_change(why, "the dtype of %s is %s, was %s", who, amp_dtype_name(now->dtype),
                              amp_dtype_name(then->dtype));
    if (!shape_equal(shape, &then->layout.shape))
        return explain_change(why, "the shape of %s is %s, was %s", who, SHAPE_TEXT(shape),
                              SHAPE_TEXT(&then->layout.shape));
    if (!shape_equal(&strides, &old_strides))
        return explain_change(why, "the strides of %s are %s, were %s", who, SHAPE_TEXT(&strides),
                              SHAPE_TEXT(&old_strides));
    if (now->requires_grad != then->requires_grad)
        return explain_switch(why, "requires_grad of ", who, now->requires_grad);
    return now->is_number != then->is_number &&
           explain_change(why, "%s is %s a plain number", who,
                          now->is_number ? "now" : "no longer");
}

static int32_t repeated_argument(amp_tensor *const *arguments, int32_t index)
{
    for (int32_t i = 0; i < index; i++)
        if (arguments[i] == arguments[index])
            return amp_is_none(arguments[i]) ? -1 : i;
    return -1;
}

static bool arguments_differ(const conditions *then, const conditions *now, char *why)
{
    if (now->argument_count != then->argument_count)
        return explain_change(why, "there are %d inputs, were %d", now->argument_count,
                              then->argument_count);
    for (int32_t i = 0; i < now->argument_count; i++) {
        const argument_form *old = &then->arguments[i], *given = &now->arguments[i];
        char who[24] = "";
        if (why)
            snprintf(who, sizeof who, "input %d", i);
        if (forms_differ(&old->form, &given->form, who, why))
            return true;
        if (given->repeats != old->repeats)
            return explain_change(why, "%s is %s the same tensor as input %d", who,
                                  given->repeats >= 0 ? "now" : "no longer",
                                  given->repeats >= 0 ? given->repeats : old->repeats);
    }
    return false;
}

/* ---- The thread ---- */

thread_mode thread_mode_capture(void)
{
    thread_mode mode = {amp_is_grad_enabled(), *autocast_thread_state()};
    amp_retain(mode.autocast.overrides);
    return mode;
}

void thread_mode_release(thread_mode *self)
{
    amp_release(self->autocast.overrides);
}

void thread_mode_swap(thread_mode *self)
{
    thread_mode before = {amp_is_grad_enabled(), *autocast_thread_state()};
    *autocast_thread_state() = self->autocast;
    amp_set_grad_enabled(self->grad_enabled);
    *self = before;
}

static bool are_same_overrides(const override *a, const override *b)
{
    for (; a && b && a != b; a = a->outer, b = b->outer)
        if (a->kind != b->kind || a->policy != b->policy || a->module != b->module ||
            strcmp(a->name, b->name) != 0)
            return false;
    return a == b;
}

static bool autocast_differs(const autocast_state *then, const autocast_state *now, char *why)
{
    if (now->enabled_types != then->enabled_types) {
        int32_t number = __builtin_ctz(now->enabled_types ^ then->enabled_types);
        return explain_switch(why, "autocast on ", amp_device_type_name(number),
                              now->enabled_types >> number & 1);
    }
    for (int32_t i = 0; i < MAX_DEVICE_TYPES; i++) {
        const device_type *type =
            now->dtypes[i] != then->dtypes[i] ? device_type_named(amp_device_type_name(i)) : NULL;
        if (type && autocast_dtype_in(now, type) != autocast_dtype_in(then, type))
            return explain_change(why, "the autocast dtype of %s is %s, was %s", type->name,
                                  amp_dtype_name(autocast_dtype_in(now, type)),
                                  amp_dtype_name(autocast_dtype_in(then, type)));
    }
    if (now->cache_disabled != then->cache_disabled)
        return explain_switch(why, "autocast's cache", "", then->cache_disabled);
    return !are_same_overrides(now->overrides, then->overrides) &&
           explain_change(why, "the overrides have changed");
}

/* ---- All of them ---- */

static void destroy_conditions(void *handle)
{
    thread_mode_release(&((conditions *)handle)->mode);
}

conditions *conditions_capture(amp_tensor *const *arguments, int32_t count)
{
    conditions *self =
        object_new(sizeof *self + (size_t)count * sizeof(argument_form), destroy_conditions);
    if (!self)
        return NULL;
    self->mode = thread_mode_capture();
    self->matmul = amp_get_autocast_matmul_mode();
    self->latest_policy = policy_latest_registration();
    self->argument_count = count;
    for (int32_t i = 0; i < count; i++)
        self->arguments[i] =
            (argument_form){form_of(arguments[i]), repeated_argument(arguments, i)};
    return self;
}

bool conditions_differ(const conditions *then, const conditions *now, char *why)
{
    if (now->mode.grad_enabled != then->mode.grad_enabled)
        return explain_switch(why, "grad mode", "", now->mode.grad_enabled);
    if (autocast_differs(&then->mode.autocast, &now->mode.autocast, why))
        return true;
    if (now->matmul != then->matmul)
        return explain_change(why, "the matmul mode has changed");
    if (now->latest_policy != then->latest_policy)
        return explain_change(why, "a policy has been registered");
    return arguments_differ(then, now, why);
}

void conditions_restore(const conditions *self)
{
    thread_mode mode = self->mode;
    /* Only regions change the overrides, and they have been closed. */
    mode.autocast.overrides = autocast_thread_state()->overrides;
    thread_mode_swap(&mode);
}
