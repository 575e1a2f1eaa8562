/* What backend.h promises of the other primitives, and the parts of a step that are not ops. */
#include "conformance/suite.h"

#include "base/memory.h"
#include "device/fused_matmul.h"
#include "tensor/launch.h"

#include <math.h>
#include <stdio.h>

/* On the CPU. */
static amp_tensor *with_element(amp_tensor *values, int64_t position, double value)
{
    amp_fill(amp_narrow(amp_reshape(values, AMP_DIMS(-1)), 0, position, 1), value);
    return values;
}

static void run_extremes(const check *self, amp_list *results)
{
    amp_tensor *values = random_values(AMP_DIMS(4, 1031));
    with_element(with_element(values, 700, NAN), 900, NAN);
    with_element(with_element(values, 1031 + 300, INFINITY), 1031 + 1030, INFINITY);
    amp_fill(amp_narrow(values, 0, 2, 1), -INFINITY);
    amp_tensor *x = placed(self, values);
    for (int64_t dim = 0; dim < 2; dim++) {
        keep(results, "the maxima", amp_max_dims(x, &dim, 1, false));
        keep(results, "their positions", amp_argmax(x, dim, false));
        keep(results, "the sums", amp_sum_dims(x, &dim, 1, false, AMP_FLOAT32));
    }
}

/* The values are multiples of 1/64, so that every order of summation gives the same. */
static void run_sums(const check *self, amp_list *results)
{
    amp_tensor *x = placed(self, amp_abs(random_values(AMP_DIMS(70001))));
    keep(results, "a sum that 16 bits would lose", tensor_reduced(x, AMP_REDUCE_SUM, 1, 1));
    keep(results, "a divided sum", amp_cast(amp_mean(amp_narrow(x, 0, 1, 1 << 16)), AMP_FLOAT32));
    keep(results, "the squares",
         tensor_reduced(amp_narrow(x, 0, 3, 999), AMP_REDUCE_SUM_SQUARES, 1, 1));
    keep(results, "an empty sum", amp_sum(amp_narrow(x, 0, 0, 0)));
}

static void run_integer_reductions(const check *self, amp_list *results)
{
    amp_tensor *small =
        amp_cast(amp_mul(random_values(AMP_DIMS(3, 701)), amp_scalar(64)), AMP_INT64);
    amp_tensor *x = placed(
        self, amp_add(small, amp_scalar_int(self->where.dtype == AMP_BOOL ? 40 : 1LL << 50)));
    keep(results, "the sum", amp_sum(x));
    keep(results, "the maximum", amp_max(x));
    keep(results, "its position", amp_argmax(x, 1, false));
}

static amp_matmul_operand operand_of(const amp_tensor *stack)
{
    const int64_t *strides = stack->layout.strides;
    return (amp_matmul_operand){tensor_buffer(stack), strides[1], strides[2], strides[0]};
}

static amp_matmul_launch product_of(amp_tensor *out, amp_tensor *a, amp_tensor *b,
                                    amp_tensor *addend)
{
    const int64_t *dims = tensor_shape_of(out)->dims;
    return (amp_matmul_launch){.size = sizeof(amp_matmul_launch),
                               .batch = dims[0],
                               .m = dims[1],
                               .n = dims[2],
                               .k = tensor_shape_of(a)->dims[2],
                               .out = operand_of(out),
                               .a = operand_of(a),
                               .b = operand_of(b),
                               .addend = operand_of(addend),
                               .alpha = 1,
                               .beta = 1,
                               .precision = out->dtype,
                               .mode = AMP_MATMUL_EXACT};
}

static void multiply(amp_tensor *out, amp_tensor *a, amp_tensor *b, amp_tensor *addend, double beta,
                     amp_dtype precision)
{
    if (error_stuck() != AMP_OK)
        return;
    amp_matmul_launch launch = product_of(out, a, b, addend);
    launch.alpha = -0.5;
    launch.beta = beta;
    launch.precision = precision;
    device_matmul(tensor_device(out), &launch);
}

/* These sums are exact in fp32 too, so only the last rounding shows. */
static void run_matmul(const check *self, amp_list *results)
{
    amp_dtype dtype = self->where.dtype, wide = dtype_compute(dtype);
    amp_tensor *a = amp_transpose(RANDOM_INPUT(self, 2, 301, 19), 1, 2);
    amp_tensor *b = amp_expand(RANDOM_INPUT(self, 1, 301, 35), AMP_DIMS(2, 301, 35));
    amp_tensor *bias = amp_expand(RANDOM_INPUT(self, 35), AMP_DIMS(2, 19, 35));
    amp_tensor *out = amp_full(NAN, AMP_DIMS(2, 19, 35), dtype, self->where.device);
    multiply(out, a, b, bias, 2, dtype);
    keep(results, "a matmul with a bias", out);
    multiply(out, a, b, out, 1, dtype);
    keep(results, "an accumulated matmul", out);
    multiply(out, amp_narrow(a, 2, 0, 0), amp_narrow(b, 1, 0, 0), bias, 2, dtype);
    keep(results, "the bias alone", out);

    amp_tensor *by_columns = amp_full(NAN, AMP_DIMS(2, 35, 19), wide, self->where.device);
    out = amp_transpose(by_columns, 1, 2);
    multiply(out, a, b, out, 0, dtype);
    keep(results, "a rounded matmul over NaN", out);
    multiply(out, amp_cast(a, wide), b, bias, 1, wide);
    keep(results, "a matmul of two types", out);
}

/* A ReLU in place, which is what libraries fuse. */
static void run_epilogue(const check *self, amp_list *results)
{
    amp_tensor *a = RANDOM_INPUT(self, 1, 48, 64), *b = RANDOM_INPUT(self, 1, 64, 32);
    amp_tensor *bias = amp_expand(RANDOM_INPUT(self, 32), AMP_DIMS(1, 48, 32));
    amp_tensor *out = RANDOM_INPUT(self, 1, 48, 32);
    if (error_stuck() != AMP_OK)
        return;
    const amp_instruction relu[] = {{AMP_OP_CONSTANT, .constant = 0}, {AMP_OP_MAX, 0, 1, 1, 0}};
    amp_strided operand = {tensor_buffer(out), out->layout.strides};
    amp_pointwise_launch epilogue = {.size = sizeof epilogue,
                                     .shape = tensor_shape_of(out)->dims,
                                     .ndim = 3,
                                     .compute = dtype_compute(out->dtype),
                                     .inputs = &operand,
                                     .instructions = relu,
                                     .outputs = &operand,
                                     .results = (const int32_t[]){2},
                                     .input_count = 1,
                                     .instruction_count = 2,
                                     .output_count = 1};
    amp_matmul_launch launch = product_of(out, a, b, bias);
    launch.epilogue = &epilogue;
    device_fused_matmul(tensor_device(out), &launch);
    keep(results, "the result", out);
}

static void run_random(const check *self, amp_list *results)
{
    /* The counter passes 2^32 on the way. */
    amp_generator_set_state(amp_default_generator(), 0x123456789ABCDEF, 0xFFFFFF00);
    for (int i = 0; i < 2; i++)
        keep(results, "the numbers",
             (self->subject ? amp_randn : amp_rand)(AMP_DIMS(4099), AMP_FLOAT32,
                                                    self->where.device));
}

static void run_gather(const check *self, amp_list *results)
{
    amp_tensor *indices =
        amp_to_device(amp_randperm(70, amp_default_generator()), self->where.device);
    amp_tensor *table = placed(self, amp_mul(random_values(AMP_DIMS(70, 37)), amp_scalar(3)));
    keep(results, "the rows", amp_embedding(indices, table));
}

/* 1 if the call that gave `result` refused an index, or else the next wait does; and only once. */
static amp_tensor *refusal_of(const check *self, const amp_tensor *result)
{
    if (result)
        amp_synchronize(self->where.device);
    bool refused = error_stuck() == AMP_ERR_INDEX;
    if (refused)
        amp_error_clear();
    amp_synchronize(self->where.device);
    return amp_full(refused, AMP_DIMS(1), AMP_FLOAT32, "cpu");
}

static void run_out_of_range(const check *self, amp_list *results)
{
    for (int64_t index = -1; index <= 5 && error_stuck() == AMP_OK; index += 6) {
        amp_tensor *indices = amp_from_data(&index, AMP_DIMS(1), AMP_INT64, self->where.device);
        amp_tensor *table = RANDOM_INPUT(self, 5, 3), *logits = RANDOM_INPUT(self, 1, 5);
        keep(results, "an index's refusal", refusal_of(self, amp_embedding(indices, table)));
        keep(results, "a label's refusal", refusal_of(self, amp_cross_entropy(logits, indices)));
    }
}

/* Scaled and clipped steps. The second has an inf at the very end, and the fourth a NaN. */
static void run_steps(const check *self, amp_list *results)
{
    static const int64_t sizes[] = {1, 4099, 37};
    amp_list *parameters = amp_list_new();
    for (int32_t i = 0; i < COUNT_OF(sizes); i++) {
        amp_list_append(parameters, "", RANDOM_INPUT(self, sizes[i]));
        amp_set_requires_grad(amp_list_tensor(parameters, i), true);
    }
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, *(const amp_algorithm *)self->subject);
    options.lr = options.weight_decay = 0.01;
    options.momentum = options.algorithm == AMP_SGD ? 0.9 : 0;
    amp_optimizer *optimizer = amp_optimizer_new(parameters, &options);
    amp_optimizer_set_schedule(optimizer, &(amp_schedule){sizeof(amp_schedule), 1, 4, 0.1});
    amp_scaler *scaler = amp_scaler_new(self->where.device, NULL);
    for (int step = 0; step < 5; step++) {
        for (int32_t i = 0; i < COUNT_OF(sizes); i++) {
            amp_tensor *slopes = random_values(AMP_DIMS(sizes[i]));
            if (step % 2 && i == 1)
                with_element(slopes, step == 1 ? sizes[i] - 1 : 300, step == 1 ? INFINITY : NAN);
            amp_backward(
                amp_scaler_scale(scaler, weighted_sum(amp_list_tensor(parameters, i), slopes)));
        }
        amp_scaler_unscale(scaler, optimizer);
        keep(results, "the gradients' norm", amp_clip_grad_norm(parameters, 10));
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        amp_optimizer_zero_grad(optimizer);
        keep(results, "the scale", amp_scalar(amp_scaler_get_scale(scaler)));
        for (int32_t i = 0; i < COUNT_OF(sizes); i++)
            keep(results, "a parameter", amp_list_tensor(parameters, i));
    }
}

void check_other_primitives(suite *self)
{
    static const amp_dtype floats[] = {AMP_FLOAT32, AMP_FLOAT16, AMP_BFLOAT16, AMP_FLOAT64};
    for (int32_t i = 0; i < 2 * COUNT_OF(floats); i++) {
        setting where = {.dtype = floats[i / 2], .scattered = i % 2};
        bool basic = where.dtype == AMP_FLOAT16 && !where.scattered;
        suite_run(self, &(check){"matmul", "alpha, beta and types", run_matmul, .where = where,
                                 .absolute = 0x1p-126, .is_basic = basic});
        suite_run(self, &(check){"matmul", "an epilogue", run_epilogue, .where = where,
                                 .absolute = 0x1p-126});
        if (where.scattered)
            continue;
        suite_run(self, &(check){"reduce", "inf and NaN", run_extremes, .where = where,
                                 .absolute = 0x1p-126, .is_basic = basic});
        suite_run(self,
                  &(check){"reduce", "long sums", run_sums, .where = where, .is_basic = basic});
        suite_run(self, &(check){"gather", "rows", run_gather, .where = where});
        suite_run(self, &(check){"gather", "out of range", run_out_of_range, .where = where,
                                 .is_basic = basic});
    }
    suite_run(self,
              &(check){"reduce", "integers", run_integer_reductions, .where.dtype = AMP_INT64});
    suite_run(self,
              &(check){"reduce", "integers", run_integer_reductions, .where.dtype = AMP_BOOL});

    setting float32 = {.dtype = AMP_FLOAT32};
    suite_run(self, &(check){"random", "uniform", run_random, NULL, float32, .is_basic = true});
    suite_run(self, &(check){"random", "normal", run_random, "", float32, .absolute = 1e-5,
                             .is_basic = true});

    static const amp_algorithm algorithms[] = {AMP_SGD, AMP_ADAM, AMP_ADAMW};
    static const char *const names[] = {"SGD", "Adam", "AdamW"};
    for (int32_t i = 0; i < COUNT_OF(algorithms); i++) {
        check what = {"step", .run = run_steps, &algorithms[i], float32,
                      .is_basic = algorithms[i] == AMP_ADAMW};
        what.relative = what.absolute = sample_tolerance(AMP_FLOAT32);
        snprintf(what.detail, sizeof what.detail, "%s", names[i]);
        suite_run(self, &what);
    }
}
