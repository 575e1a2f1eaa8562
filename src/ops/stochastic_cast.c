/* The cast that rounds up or down at random. One draw is the key of all the elements' noise. */
#include "device/rounding.h"
#include "formats/limits.h"
#include "ops/rules.h"
#include "tensor/generator.h"

typedef struct stochastic_cast {
    amp_dtype dtype;
    random_range rng_range;
} stochastic_cast;

static amp_status stochastic_cast_infer(const op_call *call, op_output *output)
{
    const stochastic_cast *how = call->attributes;
    output->dtype = how->dtype;
    output->layout.shape = *tensor_shape_of(call->inputs[0]);
    return require_floating(call, "x", call->inputs[0]->dtype);
}

static amp_status stochastic_cast_launch(const op_call *call, amp_tensor *const *outputs)
{
    const stochastic_cast *how = call->attributes;
    amp_tensor *key = tensor_new_cell(call->device, AMP_FLOAT32);
    TRY(generator_fill(key, how->rng_range, false));
    enum { X, KEY, INPUTS };
    program p;
    program_begin(&p, INPUTS);
    program_output(&p, emit_stochastic_rounding(&p, X, how->dtype, KEY));
    return tensor_run(&p, AMP_FLOAT32, TENSORS(call->inputs[0], key), outputs);
}

/* It is in no family, since a step function cannot be tested against finite differences. */
static const op_def stochastic_cast_op = {
    .name = "cast_stochastic",
    .input_count = 1,
    .attribute_bytes = sizeof(stochastic_cast),
    .infer = stochastic_cast_infer,
    .launch = stochastic_cast_launch,
    .only_copies = true,
    .traits.rng_range = PLACE_OF(stochastic_cast, rng_range),
    .backward = pass_grad_through,
};

amp_tensor *amp_cast_stochastic(amp_tensor *x, amp_dtype dtype, amp_generator *generator)
{
    const char *call = stochastic_cast_op.name;
    if (tensor_require(x, call, "x") != AMP_OK || dtype_check(call, dtype) != AMP_OK ||
        require_handle(generator, call, "the generator") != AMP_OK)
        return NULL;
    if (!dtype_is_below_float32(dtype))
        return FAIL_NULL(AMP_ERR_DTYPE, "%s: it rounds to a 16-bit or float8 type, not to %s", call,
                         amp_dtype_name(dtype));
    return DISPATCH(&stochastic_cast_op, {x},
                    &(stochastic_cast){dtype, generator_take(generator, 1)});
}
