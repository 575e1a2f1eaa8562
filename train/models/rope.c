/* Frequencies and angles are rounded to float32 where transformers rounds them. Models were trained
 * with that, and far into a context it shows in the logits. */
#include "models/rope.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_SETTING 1e30

/* ---- Scaling ---- */

typedef struct scaling_input {
    const json_t *parameters;
    int64_t original_positions;
} scaling_input;

static amp_status required_number(const json_t *json, const char *key, double *number)
{
    if (!field_get(json, key))
        return FAIL(AMP_ERR_FORMAT, "\"%s\" is missing", key);
    return field_number(json, key, 1 / MAX_SETTING, MAX_SETTING, number);
}

static amp_status scale_linearly(const scaling_input *input, float *frequencies, int64_t count)
{
    double factor = 1;
    TRY(required_number(input->parameters, "factor", &factor));
    for (int64_t i = 0; i < count; i++)
        frequencies[i] /= (float)factor;
    return AMP_OK;
}

/* A frequency that turns fewer than `low` times in the original context is divided by the factor,
 * one that turns more than `high` times stays, and those between are blended. */
static amp_status scale_as_llama3(const scaling_input *input, float *frequencies, int64_t count)
{
    double factor = 1, low = 0, high = 0;
    TRY(required_number(input->parameters, "factor", &factor));
    TRY(required_number(input->parameters, "low_freq_factor", &low));
    TRY(required_number(input->parameters, "high_freq_factor", &high));
    if (high <= low)
        return FAIL(AMP_ERR_FORMAT, "\"high_freq_factor\" must be above \"low_freq_factor\"");
    for (int64_t i = 0; i < count; i++) {
        double turns = (double)input->original_positions * frequencies[i] / (2 * M_PI);
        double kept = fmin(fmax((turns - low) / (high - low), 0), 1);
        frequencies[i] = (float)(frequencies[i] * (kept + (1 - kept) / factor));
    }
    return AMP_OK;
}

static const struct {
    const char *name;
    amp_status (*scale)(const scaling_input *input, float *frequencies, int64_t count);
} scalings[] = {{"default", NULL}, {"linear", scale_linearly}, {"llama3", scale_as_llama3}};

static amp_status scale(const scaling_input *input, float *frequencies, int64_t count)
{
    const char *key = field_get(input->parameters, "rope_type") ? "rope_type" : "type";
    const json_t *type = field_get(input->parameters, key);
    const char *name = type ? json_string_value(type) : "default";
    for (int i = 0; name && i < COUNT_OF(scalings); i++)
        if (strcmp(name, scalings[i].name) == 0)
            return scalings[i].scale ? scalings[i].scale(input, frequencies, count) : AMP_OK;
    return field_refuse(input->parameters, key, "default, linear and llama3");
}

/* ---- Reading ---- */

/* What may stand both in the config and among RoPE's parameters. */
static amp_status read_common(const json_t *json, double *theta)
{
    TRY(field_require(json, "partial_rotary_factor", json_pack("[in]", 1)));
    TRY(field_require_unset(json, "rope_interleaved"));
    return field_number(json, "rope_theta", 1, MAX_SETTING, theta);
}

static amp_status read_parameters(rope_table *rope, const json_t *config, scaling_input input,
                                  double theta)
{
    const char *original = "original_max_position_embeddings";
    if (input.parameters && !json_is_object(input.parameters))
        return FAIL(AMP_ERR_FORMAT, "is no JSON object");
    TRY(field_require_unset(input.parameters, "full_attention"));
    TRY(field_require_unset(input.parameters, "sliding_attention"));
    TRY(field_require_unset(input.parameters, "mrope_section"));
    TRY(read_common(input.parameters, &theta));
    TRY(field_size(field_get(config, original) ? config : input.parameters, original,
                   &input.original_positions));
    int64_t half = rope->head_dim / 2;
    for (int64_t i = 0; i < half; i++) {
        double base = (float)theta, exponent = (float)i / (float)half;
        rope->frequencies[i] = 1 / (float)pow(base, exponent);
    }
    TRY(scale(&input, rope->frequencies, half));
    memcpy(rope->frequencies + half, rope->frequencies, (size_t)half * sizeof(float));
    return AMP_OK;
}

amp_status rope_read(rope_table *rope, const json_t *config, int64_t head_dim,
                     int64_t max_positions)
{
    if (head_dim < 2 || head_dim > MAX_HEAD_DIM || head_dim % 2 != 0)
        return FAIL(AMP_ERR_FORMAT, "\"head_dim\" is %" PRId64 "; it must be even, from 2 to %d",
                    head_dim, MAX_HEAD_DIM);
    rope->head_dim = head_dim;
    double theta = 10000;
    TRY(read_common(config, &theta));
    const json_t *older = field_get(config, "rope_scaling");
    bool has_older = older && (!json_is_object(older) || json_object_size(older) > 0);
    const char *key = has_older ? "rope_scaling" : "rope_parameters";
    scaling_input input = {field_get(config, key), max_positions};
    return read_parameters(rope, config, input, theta) == AMP_OK ? AMP_OK
                                                                 : locate_error("\"%s\"", key);
}

/* ---- Forward ---- */

amp_status rope_add_extras(const rope_table *rope, amp_tensor *positions, amp_list *extras)
{
    TRY(CHECK_HANDLE(positions));
    amp_scope scope = amp_scope_begin();
    autocast_off(positions);
    amp_tensor *frequencies = amp_from_data(rope->frequencies, &rope->head_dim, 1, AMP_FLOAT32,
                                            amp_tensor_device(positions));
    amp_tensor *column = amp_reshape(amp_cast(positions, AMP_FLOAT32),
                                     AMP_DIMS(size_of(positions, 0), 1, size_of(positions, 1), 1));
    amp_tensor *angles = amp_mul(column, frequencies);
    amp_list_append(extras, "cos", amp_cos(angles));
    amp_list_append(extras, "sin", amp_sin(angles));
    return amp_scope_end(scope);
}

amp_tensor *rope_apply(amp_tensor *x, const amp_list *extras)
{
    return amp_rope(x, amp_list_find(extras, "cos"), amp_list_find(extras, "sin"));
}
