/* amp_float8_config: a recipe that is spelled out operand by operand, and its validation. */
#include "quant/float8_config.h"

#include "base/error.h"
#include "base/options.h"
#include "quant/names.h"
#include "raw/matmul_mode.h"

#include <string.h>

/* ---- To and from recipes ---- */

/* In the order of recipe_operand. */
#define OPERANDS_OF(config)                                                                        \
    {                                                                                              \
        &(config)->input, &(config)->weight, &(config)->grad_output,                               \
            &(config)->weight_for_grad_input, &(config)->grad_output_for_grad_weight,              \
            &(config)->input_for_grad_weight                                                       \
    }

static bool operand_is_quantized(amp_float8_operand operand)
{
    return operand.scaling != AMP_SCALING_DISABLED;
}

static void set_casts(amp_float8_config *config, const recipe *from)
{
    amp_float8_operand *operands[OPERAND_COUNT] = OPERANDS_OF(config);
    for (int32_t i = 0; i < OPERAND_COUNT; i++) {
        const quant_scheme *cast = &from->casts[i];
        amp_float8_scaling scaling =
            cast->block_rows ? AMP_SCALING_AXISWISE : AMP_SCALING_TENSORWISE;
        *operands[i] =
            (amp_float8_operand){cast->format ? scaling : AMP_SCALING_DISABLED, cast->dtype};
    }
    config->power_of_two_scales = from->casts[OPERAND_INPUT].power_of_two_scales;
}

static recipe recipe_of(const amp_float8_config *config)
{
    const amp_float8_operand *operands[OPERAND_COUNT] = OPERANDS_OF(config);
    recipe made = {.name = "float8",
                   .matmul = config->matmul,
                   .keeps_input_quantized = config->keep_input_in_float8,
                   .error_limit = FLOAT8_ERROR_LIMIT};
    for (int32_t i = 0; i < OPERAND_COUNT; i++)
        if (operand_is_quantized(*operands[i]))
            made.casts[i] =
                (quant_scheme){.format = &quant_formats[FORMAT_FLOAT8],
                               .dtype = operands[i]->dtype,
                               .block_rows = operands[i]->scaling == AMP_SCALING_AXISWISE,
                               .power_of_two_scales = config->power_of_two_scales};
    return made;
}

void amp_float8_config_init(amp_float8_config *config, size_t size)
{
    amp_float8_config defaults;
    memset(&defaults, 0, sizeof defaults); /* its padding too, which an older library reads */
    set_casts(&defaults, &recipes[0]);
    sized_init(config, size, &defaults, sizeof defaults);
}

const char *amp_float8_recipe_name(int32_t index)
{
    return index < FLOAT8_RECIPE_COUNT ? amp_recipe_name(index) : NULL;
}

amp_status amp_float8_config_set_recipe(amp_float8_config *config, const char *name)
{
    const char *call = "float8_config_set_recipe";
    amp_float8_config ours;
    amp_float8_config_init(&ours, sizeof ours);
    TRY(require_pointer(config, call, "the configuration"));
    TRY(sized_read(call, &ours, sizeof ours, config));
    int32_t index = name_find(call, "float8 recipe", name, amp_float8_recipe_name);
    if (index < 0)
        return AMP_ERR_ARGUMENT;
    set_casts(&ours, &recipes[index]);
    return sized_write(call, config, config->size, &ours, sizeof ours);
}

/* ---- Checks ---- */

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

static amp_status check_matmul(const char *call, named_operand a, named_operand b)
{
    TRY(check_operand(call, a));
    TRY(check_operand(call, b));
    if (operand_is_quantized(a.is) != operand_is_quantized(b.is))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: %s and %s are operands of one matmul, so both must be float8 or neither",
                    call, a.name, b.name);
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
    TRY(check_matmul(call, NAMED(input), NAMED(weight)));
    TRY(check_matmul(call, NAMED(grad_output), NAMED(weight_for_grad_input)));
    TRY(check_matmul(call, NAMED(grad_output_for_grad_weight), NAMED(input_for_grad_weight)));
    TRY(check_tensor(call, NAMED(input), NAMED(input_for_grad_weight)));
    TRY(check_tensor(call, NAMED(weight), NAMED(weight_for_grad_input)));
    TRY(check_tensor(call, NAMED(grad_output), NAMED(grad_output_for_grad_weight)));
    if (config->keep_input_in_float8 && !operand_is_quantized(config->input) &&
        !operand_is_quantized(config->input_for_grad_weight))
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: keep_input_in_float8 is set, but neither matmul casts the input", call);
    if (is_int8_mode(config->matmul))
        return FAIL(AMP_ERR_ARGUMENT, "%s: float8 operands have no int8 matmul mode", call);
    return matmul_mode_check(call, config->matmul);
}

amp_status float8_config_read(const char *call, recipe *ours, const amp_float8_config *theirs)
{
    amp_float8_config config;
    amp_float8_config_init(&config, sizeof config);
    TRY(sized_read(call, &config, sizeof config, theirs));
    TRY(check_config(call, &config));
    *ours = recipe_of(&config);
    return AMP_OK;
}

amp_status amp_float8_config_check(const amp_float8_config *config)
{
    recipe ours;
    return float8_config_read("float8_config", &ours, config);
}
