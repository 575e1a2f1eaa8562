#include "scaler/inf_check.h"

#include "base/memory.h"
#include "scaler/unscale.h"
#include "tape/grad_scale.h"
#include "tensor/launch.h"

#include <inttypes.h>

static amp_tensor *parameter_at(const inf_check *self, int64_t index)
{
    return self->optimizer->parameters[index].tensor;
}

static amp_status check_dtypes(const char *call, const inf_check *self)
{
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        const amp_tensor *grad = parameter_at(self, i)->grad;
        if (grad && grad->dtype == AMP_FLOAT16)
            return FAIL(AMP_ERR_DTYPE,
                        "%s: parameter %" PRId64 " has a float16 gradient, which unscaling would "
                        "flush to zero; keep parameters in float32 and let autocast lower them",
                        call, i);
    }
    return AMP_OK;
}

static amp_status check_scales(const char *call, const inf_check *self, scale_id iteration)
{
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        amp_tensor *parameter = parameter_at(self, i);
        if (parameter->grad)
            TRY(tensor_check_current(parameter->grad, call));
        if (parameter->grad_stage == GRAD_AS_COMPUTED && grad_has_other_scale(parameter, iteration))
            return FAIL(AMP_ERR_STATE,
                        "%s: the gradient of parameter %" PRId64
                        " has an earlier scale, or another "
                        "scaler's; update once all optimizers have stepped, and zero the "
                        "gradients before the next backward",
                        call, i);
    }
    return error_stuck();
}

/* Gives it a stamp for each parameter, and a flag on `where`. */
static amp_status prepare(inf_check *self, device *where)
{
    int64_t count = self->optimizer->parameter_count;
    TRY(RESERVE(self->stamps, self->stamp_capacity, count));
    while (self->stamp_count < count)
        self->stamps[self->stamp_count++] = (tensor_stamp){0};
    amp_tensor *flag = self->overflow ? tensor_on(self->overflow, where)
                                      : tensor_zeros(where, &(tensor_shape){0}, AMP_FLOAT32);
    TRY(error_stuck());
    tensor_assign(&self->overflow, flag);
    return AMP_OK;
}

/* `chosen` has room for every parameter: the scaled ones go in front, the changed ones behind. */
static amp_status examine(inf_check *self, amp_tensor *scale, amp_tensor **chosen)
{
    int64_t count = self->optimizer->parameter_count, scaled = 0, changed = 0;
    for (int64_t i = 0; i < count; i++) {
        amp_tensor *parameter = parameter_at(self, i);
        if (parameter->grad && parameter->grad_stage == GRAD_AS_COMPUTED)
            chosen[scaled++] = parameter;
        else if (parameter->grad && !tensor_is_unchanged(parameter->grad, self->stamps[i]))
            chosen[count - ++changed] = parameter;
    }
    TRY(unscale_gradients(chosen, scaled, scale, self->overflow));
    TRY(unscale_gradients(chosen + count - changed, changed, NULL, self->overflow));
    for (int64_t i = 0; i < count; i++) {
        amp_tensor *parameter = parameter_at(self, i);
        if (parameter->grad)
            self->stamps[i] = tensor_stamp_of(parameter->grad);
        else /* one that the user sets from now on is in true units */
            parameter->grad_stage = GRAD_UNSCALED;
    }
    self->stage = INF_CHECK_UNSCALED;
    return AMP_OK;
}

amp_status inf_check_refresh(const char *call, inf_check *self, amp_tensor *scale,
                             scale_id iteration)
{
    device *where = NULL;
    TRY(error_stuck());
    TRY(check_dtypes(call, self));
    TRY(check_scales(call, self, iteration));
    TRY(optimizer_find_device(call, self->optimizer, &where));
    where = where ? where : tensor_device(scale);
    TRY(prepare(self, where));
    scale = tensor_on(scale, where);
    amp_tensor **chosen =
        memory_new((size_t)self->optimizer->parameter_count, sizeof(amp_tensor *));
    amp_status status = chosen && scale ? examine(self, scale, chosen) : error_last();
    free((void *)chosen);
    return status;
}

void inf_check_mark_stepped(inf_check *self)
{
    self->stage = INF_CHECK_STEPPED;
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++)
        parameter_at(self, i)->grad_stage = GRAD_STEPPED;
}

void inf_check_close(inf_check *self, bool abandoned)
{
    for (int64_t i = 0; i < self->optimizer->parameter_count; i++) {
        amp_tensor *parameter = parameter_at(self, i);
        if (abandoned && parameter->grad_stage == GRAD_UNSCALED)
            tensor_assign(&parameter->grad, NULL);
        parameter->grad_stage = GRAD_AS_COMPUTED;
    }
    amp_release(self->optimizer);
    amp_release(self->overflow);
    free(self->stamps);
}
