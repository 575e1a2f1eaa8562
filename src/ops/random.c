#include "formats/philox.h"
#include "ops/assign.h"
#include "ops/rules.h"
#include "tensor/create.h"
#include "tensor/generator.h"

#include <math.h>

/* The value is `shift` + `spread` times a standard draw. */
typedef struct distribution {
    bool normal;
    double shift, spread;
} distribution;

/* The largest value of `dtype` that is below `limit`, or `lowest` if that is larger. Rounding a
 * uniform draw to nearest could otherwise reach the open end of its range. */
static double largest_below(double limit, double lowest, amp_dtype dtype)
{
    if (dtype == AMP_FLOAT64)
        return fmax(nextafter(limit, -INFINITY), lowest);
    int precision = 24;
    if (dtype != AMP_FLOAT32)
        precision = dtype == AMP_FLOAT16 ? 11 : 8;
    double inside = nextafter(limit, -INFINITY);
    int smallest = dtype == AMP_FLOAT16 ? -14 : -126;
    int exponent = ilogb(inside) > smallest ? ilogb(inside) : smallest;
    double spacing = ldexp(1, exponent - precision + 1);
    return fmax(floor(inside / spacing) * spacing, lowest);
}

typedef struct sampling {
    distribution from;
    random_range rng_range;
} sampling;

/* The output is contiguous. */
static amp_status random_launch(const op_call *call, amp_tensor *const *outputs)
{
    const sampling *how = call->attributes;
    distribution from = how->from;
    amp_tensor *x = outputs[0];
    device *where = tensor_device(x);
    amp_tensor *draws =
        x->dtype == AMP_FLOAT32 ? x : tensor_new(where, tensor_shape_of(x), AMP_FLOAT32);
    TRY(error_stuck());
    TRY(generator_fill(draws, how->rng_range, from.normal));

    program p;
    program_begin(&p, 1);
    value_id value = emit_add(&p, emit_mul(&p, 0, emit_constant(&p, from.spread)),
                              emit_constant(&p, from.shift));
    if (!from.normal) {
        double ceiling = largest_below(from.shift + from.spread, from.shift, x->dtype);
        value = emit_binary(&p, AMP_OP_MIN, value, emit_constant(&p, ceiling));
    }
    program_output(&p, value);
    return tensor_run(&p, dtype_compute(x->dtype), &draws, &x);
}

/* It has no inputs and only ever runs into a tensor, and so needs no shape rule. */
static const op_def random_op = {
    .name = "random",
    .attribute_bytes = sizeof(sampling),
    .launch = random_launch,
    .traits.rng_range = PLACE_OF(sampling, rng_range),
};

static amp_status draw(amp_tensor *x, distribution from, amp_generator *generator)
{
    TRY(error_stuck());
    sampling how = {from, generator_take(generator, tensor_numel(x))};
    return dispatch_into(&OP_CALL(&random_op, {NULL}, &how), x);
}

static amp_status require_floating_tensor(const char *call, const amp_tensor *x)
{
    if (!amp_dtype_is_floating(x->dtype))
        return FAIL(AMP_ERR_DTYPE, "%s: the tensor must be floating-point, not %s", call,
                    amp_dtype_name(x->dtype));
    return AMP_OK;
}

static amp_tensor *new_random(const char *call, bool normal, const int64_t *shape, int32_t ndim,
                              amp_dtype dtype, const char *device_name)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *x = tensor_create(call, shape, ndim, dtype, device_name);
    if (x && require_floating_tensor(call, x) == AMP_OK)
        draw(x, (distribution){normal, 0, 1}, amp_default_generator());
    return scope_return(scope, x);
}

amp_tensor *amp_rand(const int64_t *shape, int32_t ndim, amp_dtype dtype, const char *device_name)
{
    return new_random("rand", false, shape, ndim, dtype, device_name);
}

amp_tensor *amp_randn(const int64_t *shape, int32_t ndim, amp_dtype dtype, const char *device_name)
{
    return new_random("randn", true, shape, ndim, dtype, device_name);
}

static amp_status fill_random(const char *call, amp_tensor *x, distribution from,
                              amp_generator *generator)
{
    TRY(assign_check(call, x, false));
    TRY(require_handle(generator, call, "the generator"));
    TRY(require_floating_tensor(call, x));
    amp_scope scope = amp_scope_begin();
    if (!x->node && layout_is_contiguous(&x->layout)) {
        draw(x, from, generator);
    } else {
        amp_tensor *values = tensor_new(tensor_device(x), tensor_shape_of(x), x->dtype);
        if (values && draw(values, from, generator) == AMP_OK)
            assign(call, x, NULL, values);
    }
    return scope_close(scope);
}

amp_status amp_fill_uniform(amp_tensor *x, double low, double high, amp_generator *generator)
{
    if (!(low <= high && isfinite(high - low)))
        return FAIL(AMP_ERR_ARGUMENT, "fill_uniform: %g to %g is not a finite range", low, high);
    return fill_random("fill_uniform", x, (distribution){false, low, high - low}, generator);
}

amp_status amp_fill_normal(amp_tensor *x, double mean, double std, amp_generator *generator)
{
    if (!(isfinite(mean) && isfinite(std) && std >= 0))
        return FAIL(AMP_ERR_ARGUMENT,
                    "fill_normal: the mean (%g) and std (%g) must be finite, and std not negative",
                    mean, std);
    return fill_random("fill_normal", x, (distribution){true, mean, std}, generator);
}

amp_tensor *amp_randperm(int64_t count, amp_generator *generator)
{
    tensor_shape shape = {1, {count}};
    if (require_handle(generator, "randperm", "the generator") != AMP_OK ||
        shape_check("randperm", &shape) != AMP_OK)
        return NULL;
    amp_tensor *order = tensor_new(device_host(), &shape, AMP_INT64);
    if (!order)
        return NULL;
    /* Fisher and Yates's shuffle, inside out. With 64 bits to a draw, the modulo has no bias that
     * could be measured. */
    int64_t *values = order->storage->handle;
    random_range rng_range = generator_take(generator, 4 * count);
    for (int64_t i = 0; i < count; i++) {
        philox_words words = philox(rng_range.seed, rng_range.position + (uint64_t)i);
        uint64_t j = ((uint64_t)words.word[0] << 32 | words.word[1]) % (uint64_t)(i + 1);
        values[i] = i;
        values[i] = values[j];
        values[j] = i;
    }
    return order;
}
