/* The recipes, and what makes a configuration sound. */
#include "float8/config.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "formats/dtype.h"
#include "raw/matmul_mode.h"

#include <string.h>

#define WHOLE(dtype)                                                                               \
    {                                                                                              \
        AMP_SCALING_TENSORWISE, AMP_FLOAT8_##dtype                                                 \
    }
#define AXIS(dtype)                                                                                \
    {                                                                                              \
        AMP_SCALING_AXISWISE, AMP_FLOAT8_##dtype                                                   \
    }
#define AS_IT_IS(dtype)                                                                            \
    {                                                                                              \
        AMP_SCALING_DISABLED, AMP_FLOAT8_##dtype                                                   \
    }

static const struct {
    const char *name;
    amp_float8_config config;
} recipes[] = {
    {"tensorwise",
     {.input = WHOLE(E4M3FN),
      .weight = WHOLE(E4M3FN),
      .grad_output = WHOLE(E5M2),
      .weight_for_grad_input = WHOLE(E4M3FN),
      .grad_output_for_grad_weight = WHOLE(E5M2),
      .input_for_grad_weight = WHOLE(E4M3FN)}},
    {"rowwise",
     {.input = AXIS(E4M3FN),
      .weight = AXIS(E4M3FN),
      .grad_output = AXIS(E4M3FN),
      .weight_for_grad_input = AXIS(E4M3FN),
      .grad_output_for_grad_weight = AXIS(E4M3FN),
      .input_for_grad_weight = AXIS(E4M3FN),
      .power_of_two_scales = true}},
    {"rowwise_with_gw_hp",
     {.input = AXIS(E4M3FN),
      .weight = AXIS(E4M3FN),
      .grad_output = AXIS(E4M3FN),
      .weight_for_grad_input = WHOLE(E4M3FN),
      .grad_output_for_grad_weight = AS_IT_IS(E4M3FN),
      .input_for_grad_weight = AS_IT_IS(E4M3FN),
      .power_of_two_scales = true}},
};

static const amp_float8_config *const defaults = &recipes[0].config;

void amp_float8_config_init(amp_float8_config *config, size_t size)
{
    sized_init(config, size, defaults, sizeof *defaults);
}

const char *amp_float8_recipe_name(int32_t index)
{
    return index >= 0 && index < COUNT_OF(recipes) ? recipes[index].name : NULL;
}

amp_status amp_float8_config_set_recipe(amp_float8_config *config, const char *name)
{
    const char *call = "float8_config_set_recipe";
    amp_float8_config before = *defaults;
    TRY(require_pointer(config, call, "the configuration"));
    TRY(require_pointer(name, call, "the name"));
    TRY(sized_read(call, &before, sizeof before, config));
    for (int32_t i = 0; i < COUNT_OF(recipes); i++) {
        if (strcmp(name, recipes[i].name) != 0)
            continue;
        amp_float8_config after = recipes[i].config;
        after.matmul = before.matmul;
        after.keep_input_in_float8 = before.keep_input_in_float8;
        return sized_write(call, config, config->size, &after, sizeof after);
    }
    return FAIL(AMP_ERR_ARGUMENT, "\"%.64s\" is no float8 recipe; there are %s, %s and %s", name,
                recipes[0].name, recipes[1].name, recipes[2].name);
}

typedef struct named_operand {
    const char *name;
    amp_float8_operand is;
} named_operand;

#define NAMED(field) ((named_operand){#field, config->field})

static amp_status check_operand(const char *call, named_operand operand)
{
    if ((uint32_t)operand.is.scaling > AMP_SCALING_AXISWISE)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a scaling for %s", call,
                    (int)operand.is.scaling, operand.name);
    if (operand_is_quantized(operand.is) && !dtype_is_float8(operand.is.dtype))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the dtype for %s must be float8, not %s", call,
                    operand.name, amp_dtype_name(operand.is.dtype));
    return AMP_OK;
}

static amp_status check_product(const char *call, named_operand a, named_operand b)
{
    TRY(check_operand(call, a));
    TRY(check_operand(call, b));
    if (operand_is_quantized(a.is) != operand_is_quantized(b.is))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: %s and %s meet in one product, so both must be float8 or neither", call,
                    a.name, b.name);
    return AMP_OK;
}

static amp_status check_tensor(const char *call, named_operand a, named_operand b)
{
    if (operand_is_quantized(a.is) && operand_is_quantized(b.is) && a.is.dtype != b.is.dtype)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %s is %s and %s is %s; a tensor has one format", call,
                    a.name, amp_dtype_name(a.is.dtype), b.name, amp_dtype_name(b.is.dtype));
    return AMP_OK;
}

static amp_status check_config(const char *call, const amp_float8_config *config)
{
    TRY(check_product(call, NAMED(input), NAMED(weight)));
    TRY(check_product(call, NAMED(grad_output), NAMED(weight_for_grad_input)));
    TRY(check_product(call, NAMED(grad_output_for_grad_weight), NAMED(input_for_grad_weight)));
    TRY(check_tensor(call, NAMED(input), NAMED(input_for_grad_weight)));
    TRY(check_tensor(call, NAMED(weight), NAMED(weight_for_grad_input)));
    TRY(check_tensor(call, NAMED(grad_output), NAMED(grad_output_for_grad_weight)));
    if (config->keep_input_in_float8 && !operand_is_quantized(config->input) &&
        !operand_is_quantized(config->input_for_grad_weight))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: keep_input_in_float8 is set, but neither product casts the input", call);
    return matmul_mode_check(call, config->matmul);
}

amp_status float8_config_read(const char *call, amp_float8_config *ours,
                              const amp_float8_config *theirs)
{
    amp_float8_config_init(ours, sizeof *ours);
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    return check_config(call, ours);
}

amp_status amp_float8_config_check(const amp_float8_config *config)
{
    amp_float8_config ours;
    return float8_config_read("float8_config", &ours, config);
}
