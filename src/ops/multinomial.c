/* Drawing categories by their weights, on the host. */
#include "formats/philox.h"
#include "ops/rules.h"
#include "ops/top.h"
#include "tensor/generator.h"

#include <inttypes.h>
#include <math.h>

typedef struct sampling {
    int64_t count;
    int64_t replaces;
    random_range rng_range; /* a position for each sample, or without replacement for each weight */
} sampling;

typedef struct weight_row {
    const double *weights;
    int64_t length;
    void *scratch; /* eight bytes for each weight */
} weight_row;

/* Uniform on (0, 1), with enough bits that a rare category keeps its share. */
static double next_uniform(random_range *stream)
{
    philox_words words = philox(stream->seed, stream->position++);
    uint64_t bits = (uint64_t)words.word[0] << 32 | words.word[1];
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

static amp_status check_weights(weight_row row, int64_t needed)
{
    int64_t possible = 0;
    double total = 0;
    for (int64_t i = 0; i < row.length; i++) {
        total += row.weights[i];
        if (!(row.weights[i] >= 0 && isfinite(total)))
            return FAIL(AMP_ERR_ARGUMENT,
                        "multinomial: a weight is %g; none may be negative, and their sum must be "
                        "finite",
                        row.weights[i]);
        possible += row.weights[i] > 0;
    }
    if (possible < needed)
        return FAIL(AMP_ERR_ARGUMENT,
                    "multinomial: a row has %" PRId64 " weights above 0, and needs %" PRId64,
                    possible, needed);
    return AMP_OK;
}

static void draw_with_replacement(int64_t *samples, sampling *how, weight_row row)
{
    double *sums = row.scratch, total = 0;
    for (int64_t i = 0; i < row.length; i++)
        sums[i] = total += row.weights[i];
    for (int64_t i = 0; i < how->count; i++) {
        double draw = next_uniform(&how->rng_range);
        int64_t low = 0, high = row.length - 1;
        while (low < high) {
            int64_t middle = low + (high - low) / 2;
            if (sums[middle] / total > draw)
                high = middle;
            else
                low = middle + 1;
        }
        samples[i] = low;
    }
}

/* The largest log-weights plus Gumbel noise are draws in turn, each from what is left. */
static void draw_without_replacement(int64_t *samples, sampling *how, weight_row row)
{
    int64_t *keys = row.scratch;
    for (int64_t i = 0; i < row.length; i++)
        keys[i] = order_key(log(row.weights[i]) - log(-log(next_uniform(&how->rng_range))));
    top_positions(samples, how->count, keys, row.length);
}

static amp_status multinomial_infer(const op_call *call, op_output *output)
{
    TRY(require_floating(call, "the weights", call->inputs[0]->dtype));
    tensor_shape *shape = &output->layout.shape;
    *shape = *tensor_shape_of(call->inputs[0]);
    if (shape->ndim < 1 || shape->ndim > 2)
        return FAIL(AMP_ERR_SHAPE,
                    "multinomial: the weights have shape %s; it must be [categories] or [rows, "
                    "categories]",
                    SHAPE_TEXT(shape));
    shape->dims[shape->ndim - 1] = ((const sampling *)call->attributes)->count;
    output->dtype = AMP_INT64;
    return AMP_OK;
}

static amp_status multinomial_launch(const op_call *call, amp_tensor *const *outputs)
{
    sampling how = *(const sampling *)call->attributes;
    tensor_shape rows = shape_as_rows(tensor_shape_of(call->inputs[0]));
    amp_tensor *on_host = tensor_new(device_host(), tensor_shape_of(outputs[0]), AMP_INT64);
    amp_tensor *scratch = tensor_new(device_host(), &(tensor_shape){1, {rows.dims[1]}}, AMP_INT64);
    int64_t *samples = tensor_host_elements(on_host, AMP_INT64);
    weight_row row = {tensor_host_elements(call->inputs[0], AMP_FLOAT64), rows.dims[1],
                      tensor_host_elements(scratch, AMP_INT64)};
    TRY(error_stuck());
    for (int64_t i = 0; i < rows.dims[0]; i++, row.weights += row.length, samples += how.count) {
        TRY(check_weights(row, how.replaces ? 1 : how.count));
        (how.replaces ? draw_with_replacement : draw_without_replacement)(samples, &how, row);
    }
    return tensor_copy(outputs[0], on_host);
}

static const op_def multinomial_op = {
    .name = "multinomial",
    .input_count = 1,
    .attribute_bytes = sizeof(sampling),
    .infer = multinomial_infer,
    .launch = multinomial_launch,
    .traits.rng_range = PLACE_OF(sampling, rng_range),
    .samples = SAMPLES({"3x7+", &(const sampling){9, true, {1, 2}}},
                       {"7%", &(const sampling){4, false, {1, 2}}}),
};

const op_def *const multinomial_ops[] = {&multinomial_op, NULL};

amp_tensor *amp_multinomial(amp_tensor *weights, int64_t count, bool replacement,
                            amp_generator *generator)
{
    if (tensor_require(weights, "multinomial", "the weights") != AMP_OK ||
        require_handle(generator, "multinomial", "the generator") != AMP_OK)
        return NULL;
    if (count < 1)
        return FAIL_NULL(AMP_ERR_ARGUMENT, "multinomial: the count must be positive, not %" PRId64,
                         count);
    sampling how = {count, replacement || count == 1, {0}}; /* one draw is cheaper that way */
    tensor_shape draws = shape_as_rows(tensor_shape_of(weights));
    if (how.replaces)
        draws.dims[1] = count;
    if (shape_check("multinomial", &draws) != AMP_OK)
        return NULL;
    how.rng_range = generator_take(generator, 4 * shape_numel(&draws));
    return DISPATCH(&multinomial_op, {weights}, &how);
}
