/* Float8's dynamic cast and matmuls. A device with no float8 storage gives the same values. */
#include "conformance/suite.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

/* Each block shape three times: plain, with powers of two, and with zeros and an inf. */
static void run_quantize(const check *self, amp_list *results)
{
    static const int64_t blocks[][2] = {{0, 0}, {1, 0}, {0, 1}};
    amp_float8_quantize_options options;
    amp_float8_quantize_options_init(&options, sizeof options);
    options.dtype = *(const amp_dtype *)self->subject;
    amp_tensor *values = amp_randn(AMP_DIMS(67, 301), AMP_FLOAT32, "cpu");
    for (int32_t i = 0; i < 3 * COUNT_OF(blocks); i++) {
        options.block_rows = blocks[i % 3][0];
        options.block_cols = blocks[i % 3][1];
        options.power_of_two_scales = i / 3 == 1;
        if (i / 3 == 2) {
            amp_fill(amp_narrow(values, 0, 5, 1), 0);
            amp_fill(amp_narrow(amp_narrow(values, 0, 66, 1), 1, 300, 1), INFINITY);
        }
        amp_tensor *scales = NULL,
                   *codes = amp_float8_quantize(placed(self, values), &options, &scales);
        keep(results, "the values", amp_cast(codes, AMP_FLOAT32));
        keep(results, "the scales", scales);
    }
}

/* Sizes that a library has to pad. */
static void run_linear(const check *self, amp_list *results)
{
    amp_float8_config config;
    amp_float8_config_init(&config, sizeof config);
    amp_float8_config_set_recipe(&config, self->detail);
    config.matmul = AMP_MATMUL_EXACT;
    amp_tensor *x = RANDOM_INPUT(self, 2, 19, 70), *weight = RANDOM_INPUT(self, 37, 70);
    amp_set_requires_grad(x, true);
    amp_set_requires_grad(weight, true);
    amp_tensor *y = amp_float8_linear(x, weight, amp_none(), &config);
    keep(results, "the result", y);
    if (!y || amp_backward(weighted_sum(y, random_floats(tensor_shape_of(y)))) != AMP_OK)
        return;
    keep(results, "the input's gradient", amp_get_grad(x));
    keep(results, "the weight's gradient", amp_get_grad(weight));
}

static void run_pick(const check *self, amp_list *results)
{
    amp_tensor *order =
        amp_to_device(amp_randperm(70, amp_default_generator()), self->where.device);
    amp_tensor *table =
        amp_cast(amp_randn(AMP_DIMS(70, 37), AMP_FLOAT32, "cpu"), self->where.dtype);
    table = amp_to_device(table, self->where.device);
    amp_tensor *rows = amp_embedding(order, table);
    keep(results, "the rows", rows);
    keep(results, "the larger", amp_where(amp_gt(rows, table), rows, table));
}

void check_float8(suite *self)
{
    static const amp_dtype sources[] = {AMP_FLOAT32, AMP_FLOAT16, AMP_BFLOAT16};
    static const double ulps[] = {0x1p-23, 0x1p-10, 0x1p-7};
    static const amp_dtype formats[] = {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FNUZ,
                                        AMP_FLOAT8_E5M2FNUZ};
    for (int32_t format = 0; format < COUNT_OF(formats); format++)
        suite_run(self, &(check){"gather", "float8", run_pick, .where.dtype = formats[format]});
    for (int32_t i = 0; i < 2 * COUNT_OF(sources); i++) {
        setting where = {.dtype = sources[i / 2], .scattered = i % 2};
        bool basic = where.dtype == AMP_FLOAT16 && !where.scattered;
        for (int32_t format = 0; format < COUNT_OF(formats); format++) {
            check what = {"float8_quantize", .run = run_quantize, &formats[format], where,
                          .is_basic = basic && format == 0};
            snprintf(what.detail, sizeof what.detail, "%s", amp_dtype_name(formats[format]));
            suite_run(self, &what);
        }
        for (int32_t recipe = 0; amp_float8_recipe_name(recipe); recipe++) {
            check what = {"float8_linear", .run = run_linear, .where = where,
                          .is_basic = basic && recipe == 0};
            snprintf(what.detail, sizeof what.detail, "%s", amp_float8_recipe_name(recipe));
            what.relative = ulps[i / 2];
            what.overall =
                0x1p-10; /* float8 tensor cores keep partial sums in fewer bits than fp32 */
            suite_run(self, &what);
        }
    }
}
