#include "ops/samples.h"

#include "base/memory.h"
#include "ops/families.h"

#include <ampkit/ampkit.h>

const op_def *op_number(int32_t number)
{
    static const op_def *const *const families[] = OP_FAMILIES;
    for (int32_t family = 0; family < COUNT_OF(families); family++)
        for (const op_def *const *op = families[family]; *op; op++)
            if (number-- == 0)
                return *op;
    return NULL;
}

/* Values that both 16-bit formats hold exactly, and that keep away from kinks at 0. */
static amp_tensor *random_floats_of_kind(const tensor_shape *shape, char kind)
{
    amp_tensor *tensor = amp_rand(shape->dims, shape->ndim, AMP_FLOAT64, "cpu");
    double *values = amp_tensor_mutable_data(tensor);
    int draw = 0;
    for (int64_t i = 0; i < shape_numel(shape); i++) {
        /* Steps of 77 visit all 192 draws before any comes again. */
        draw = kind == '!' && i > 0 ? (draw + 77) % 192 : (int)(values[i] * 192);
        int sixty_fourths = 32 + draw / 2;
        double positive = sixty_fourths / (kind == '%' ? 256.0 : 64.0);
        values[i] = draw % 2 && kind != '+' && kind != '%' ? -positive : positive;
    }
    return tensor;
}

amp_tensor *random_floats(const tensor_shape *shape)
{
    return random_floats_of_kind(shape, ' ');
}

static amp_tensor *parse_input(const char **text)
{
    tensor_shape shape = {0};
    char *end = (char *)*text;
    bool absent = *end == '-';
    if (absent || *end == '.')
        end++;
    else
        do
            shape.dims[shape.ndim++] = strtol(end + (*end == 'x'), &end, 10);
        while (*end == 'x');
    char kind = *end;
    end += kind != ' ' && kind != '\0';
    double limit = kind == '<' ? strtod(end, &end) : 2;
    *text = end + (*end == ' ');
    if (kind != '<' && kind != '?')
        return absent ? amp_none() : random_floats_of_kind(&shape, kind);
    amp_tensor *uniform = amp_rand(shape.dims, shape.ndim, AMP_FLOAT64, "cpu");
    amp_tensor *integers = amp_cast(amp_mul(uniform, amp_scalar(limit)), AMP_INT64);
    return kind == '?' ? amp_cast(integers, AMP_BOOL) : integers;
}

amp_tensor *scattered(amp_tensor *tensor)
{
    if (!tensor)
        return NULL;
    tensor_shape wider = *tensor_shape_of(tensor);
    wider.dims[wider.ndim++] = 3;
    amp_tensor *room = amp_zeros(wider.dims, wider.ndim, tensor->dtype, amp_tensor_device(tensor));
    amp_tensor *view = amp_reshape(amp_narrow(room, -1, 1, 1), wider.dims, wider.ndim - 1);
    amp_copy(view, tensor);
    return amp_detach(view);
}

op_call call_in(const op_call *sample, setting where, amp_tensor **inputs)
{
    op_call call = *sample;
    call.inputs = inputs;
    for (int32_t i = 0; i < call.input_count; i++) {
        amp_tensor *input = call.inputs[i] = sample->inputs[i];
        if (amp_is_none(input))
            continue;
        input = amp_cast(amp_clone(input), is_floating(input) ? where.dtype : input->dtype);
        input = amp_to_device(input, where.device);
        call.inputs[i] = where.scattered ? scattered(input) : input;
        amp_set_requires_grad(call.inputs[i], is_floating(sample->inputs[i]));
    }
    return call;
}

amp_tensor *weighted_sum(amp_tensor *result, amp_tensor *weights)
{
    return amp_sum(amp_mul(
        result, amp_to_device(amp_cast(weights, result->dtype), amp_tensor_device(result))));
}

amp_tensor *grad_or_zeros(amp_tensor *input)
{
    const tensor_shape *shape = tensor_shape_of(input);
    return input->grad ? input->grad : amp_zeros(shape->dims, shape->ndim, AMP_FLOAT32, "cpu");
}

op_call sample_call(const op_def *op, const op_sample *sample, amp_tensor **inputs)
{
    op_call call = {.op = op, .inputs = inputs, .attributes = sample->attributes};
    for (const char *text = sample->inputs; *text;)
        inputs[call.input_count++] = parse_input(&text);
    return call;
}

double sample_tolerance(amp_dtype dtype)
{
    /* A 16-bit gradient is rounded up to five times, and then summed over a few terms. */
    switch (dtype) {
    case AMP_BFLOAT16: return 16 * 0x1p-9;
    case AMP_FLOAT16: return 16 * 0x1p-12;
    case AMP_FLOAT32: return 32 * 0x1p-24;
    default: return 32 * 0x1p-53;
    }
}
