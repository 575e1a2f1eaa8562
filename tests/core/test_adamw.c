/* The fused AdamW: on raw buffers, and as 8-bit moments and master weights of an optimizer. */
#include "core/fixture.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = AMP_ADAMW_BLOCK, MOST = 70 * BLOCK + 5 }; /* more than one thread's task */
enum { SCALES = (MOST / BLOCK + 1) * AMP_ADAMW_BLOCK_SCALES };

/* Room for one parameter of any type. */
typedef struct buffers {
    float weight[MOST], grad[MOST], exp_avg[MOST], exp_avg_sq[MOST], scales[SCALES];
    int8_t correction[MOST];
} buffers;

static buffers first, second;

static amp_raw_adamw_group group_with(double lr, double beta2)
{
    amp_raw_adamw_group group;
    amp_raw_adamw_group_init(&group, sizeof group);
    group.lr = lr;
    group.beta2 = beta2;
    group.weight_decay = 0;
    return group;
}

static amp_raw_adamw_parameter fresh(buffers *b, int64_t count, int bits,
                                     const amp_raw_adamw_group *group)
{
    memset(b, 0, sizeof *b);
    return (amp_raw_adamw_parameter){.group = group,
                                     .count = count,
                                     .weight = b->weight,
                                     .grad = b->grad,
                                     .weight_dtype = AMP_FLOAT32,
                                     .grad_dtype = AMP_FLOAT32,
                                     .exp_avg = b->exp_avg,
                                     .exp_avg_sq = b->exp_avg_sq,
                                     .scales = bits == 8 ? b->scales : NULL};
}

static float signed_uniform(uint64_t *seed)
{
    return (float)(2 * next_uniform(seed) - 1);
}

static void step(amp_raw_adamw_parameter *parameter)
{
    assert_ok(amp_raw_adamw(parameter, 1, NULL));
}

/* Steps `first` and `second` with the gradients of `first`, from weights of 0, which so become the
 * updates. */
static void step_both(amp_raw_adamw_parameter pair[2])
{
    size_t bytes = (size_t)pair[0].count * sizeof(float);
    memcpy(second.grad, first.grad, bytes);
    memset(first.weight, 0, bytes);
    memset(second.weight, 0, bytes);
    assert_ok(amp_raw_adamw(pair, 2, NULL));
}

TEST(float32_moments_follow_the_formula_at_any_size)
{
    enum { STEPS = 4 };
    const int64_t counts[] = {0, 1, BLOCK - 1, BLOCK, 3 * BLOCK + 1, MOST - 1};
    for (int32_t c = 0; c < LENGTH(counts); c++) {
        amp_raw_adamw_group group = group_with(0.1, 0.99);
        group.weight_decay = 0.5;
        group.maximize = c % 2;
        amp_raw_adamw_parameter parameter = fresh(&first, counts[c], 32, &group);
        uint64_t seed = 1;
        for (int64_t i = 0; i < MOST; i++)
            second.weight[i] = first.weight[i] = first.grad[i] = signed_uniform(&seed);
        for (int t = 0; t < STEPS; t++)
            step(&parameter);
        assert_int_equal(parameter.steps, STEPS);
        for (int64_t i = 0; i < MOST; i++) {
            /* With a constant gradient, the corrected moments are it and its square. */
            double weight = second.weight[i], grad = group.maximize ? -weight : weight;
            for (int t = 0; t < STEPS && i < counts[c]; t++)
                weight = weight * 0.95 - 0.1 * grad / (fabs(grad) + 1e-8);
            assert_near(first.weight[i], weight, 4 * STEPS * FLOAT_ROUNDOFF);
        }
    }
}

/* Each row of 16 has a gradient in one step of 20, and rows in a block differ in size by 10^8. */
TEST(rare_and_small_gradients_beside_large_ones_get_the_updates_of_float32)
{
    enum { COUNT = 4 * BLOCK + 16, ROW = 16, STEPS = 1500 };
    const double beta2s[] = {0.999, 0.95};
    for (int32_t b = 0; b < LENGTH(beta2s); b++) {
        amp_raw_adamw_group group = group_with(1, beta2s[b]);
        amp_raw_adamw_parameter pair[] = {fresh(&first, COUNT, 32, &group),
                                          fresh(&second, COUNT, 8, &group)};
        double errors[3] = {0}, sizes[3] = {0}, largest[2] = {0};
        uint64_t seed = 2;
        for (int t = 0; t < STEPS; t++) {
            for (int64_t row = 0; row < COUNT / ROW; row++) {
                float size = next_uniform(&seed) < 0.05 ? powf(1e-4F, (float)(row % 3)) * 1e3F : 0;
                for (int64_t i = row * ROW; i < (row + 1) * ROW; i++)
                    first.grad[i] = size * signed_uniform(&seed);
            }
            step_both(pair);
            for (int64_t i = 0; i < COUNT; i++) {
                errors[i / ROW % 3] += pow(second.weight[i] - first.weight[i], 2);
                sizes[i / ROW % 3] += pow(first.weight[i], 2);
                largest[0] = fmax(largest[0], fabsf(first.weight[i]));
                largest[1] = fmax(largest[1], fabsf(second.weight[i]));
            }
        }
        /* Codes are 9% apart over this range. A root wanders by about sqrt(0.09 / 4) of itself. */
        for (int32_t size = 0; size < 3; size++)
            assert_true(sqrt(errors[size] / sizes[size]) < 0.15);
        assert_true(largest[1] < 1.25 * largest[0]);
    }
}

TEST(a_slow_decay_does_not_stick_between_neighbours_that_hold_the_scales)
{
    amp_raw_adamw_group group = group_with(1, 0.999);
    amp_raw_adamw_parameter pair[] = {fresh(&first, 4 * (int64_t)BLOCK, 32, &group),
                                      fresh(&second, 4 * (int64_t)BLOCK, 8, &group)};
    for (int t = 0; t <= 3000; t++) {
        for (int64_t i = 0; i < pair[0].count; i++)
            first.grad[i] = i % BLOCK == 0 ? 1 : i % BLOCK == 1 ? 1e-3F : t == 0 ? 10 : 0;
        for (int64_t i = 2; i < pair[0].count && t == 3000; i++)
            first.grad[i] = 0.1F; /* whose update shows what is left of the second moment */
        step_both(pair);
        /* A first moment that stuck would go on moving the weight. */
        if (t == 2999)
            assert_true(second.weight[2] == 0 && second.weight[BLOCK - 1] == 0);
    }
    double sum = 0;
    for (int64_t i = BLOCK; i < pair[0].count; i++)
        sum += i % BLOCK > 1 ? second.weight[i] / first.weight[i] : 0;
    /* Each root wanders by 20%, and a stuck one would give 0.22. */
    assert_near(sum / (3 * (BLOCK - 2)), 1, 0.05);
}

TEST(zeros_extremes_and_nonfinite_gradients_leave_their_neighbours_alone)
{
    const float odd[] = {0, 1e-30F, FLT_TRUE_MIN, 1e19F, FLT_MAX, INFINITY, -INFINITY, NAN};
    for (int32_t o = 0; o < LENGTH(odd); o++) {
        amp_raw_adamw_parameter pair[] = {fresh(&first, BLOCK + 3, 32, NULL),
                                          fresh(&second, BLOCK + 3, 8, NULL)};
        for (int t = 0; t < 3; t++) {
            for (int64_t i = 0; i < BLOCK; i++)
                first.grad[i] = i == 5 ? odd[o] : 0.01F;
            step_both(pair);
            assert_int_equal(isnan(second.weight[5]) != 0, !isfinite(odd[o]));
            /* An equal root has an exact code, and a direction is off by under 1/127 a step. */
            for (int64_t i = 0; i < BLOCK + 3; i++)
                if (i != 5 || fabsf(odd[o]) != 1e19F)
                    assert_near(second.weight[i], first.weight[i], i < BLOCK ? 2e-3 / 127 : 0);
            assert_true(!(fabsf(second.weight[5]) > 1.25e-3));
            for (int64_t i = 0; i < 2 * (int64_t)AMP_ADAMW_BLOCK_SCALES; i++)
                assert_true(isfinite(second.scales[i]));
        }
    }
}

static void run_coded(buffers *b, int64_t count, int64_t with_gradients, int32_t threads)
{
    amp_set_num_threads(threads);
    amp_raw_adamw_parameter parameter = fresh(b, count, 8, NULL);
    uint64_t seed = 3;
    for (int t = 0; t < 3; t++) {
        for (int64_t i = 0; i < with_gradients; i++)
            b->grad[i] = signed_uniform(&seed);
        step(&parameter);
    }
    amp_set_num_threads(0);
}

TEST(neither_threads_nor_padding_change_a_bit)
{
    run_coded(&first, MOST - 2, MOST - 2, 1);
    run_coded(&second, MOST, MOST - 2, 3);
    assert_memory_equal(&first, &second, sizeof first);
}

TEST(a_weight_needs_no_alignment)
{
    enum { COUNT = 5 * BLOCK + 1 };
    amp_raw_adamw_parameter pair[] = {fresh(&first, COUNT, 32, NULL),
                                      fresh(&second, COUNT, 32, NULL)};
    pair[1].weight = (char *)second.weight + 1;
    for (int64_t i = 0; i < COUNT; i++)
        first.grad[i] = second.grad[i] = (float)(i % 3) - 1;
    for (int t = 0; t < 2; t++)
        assert_ok(amp_raw_adamw(pair, 2, NULL));
    assert_memory_equal(pair[0].weight, pair[1].weight, COUNT * sizeof(float));
}

TEST(one_call_unscales_clips_and_skips)
{
    amp_raw_adamw_parameter pair[] = {fresh(&first, 9, 32, NULL), fresh(&second, 16, 8, NULL)};
    for (int64_t i = 0; i < 16; i++)
        first.grad[i] = second.grad[i] = 1024;
    double norm = 0;
    bool overflow = true;
    amp_raw_adamw_options options = {sizeof options, 512, 5, &norm, &overflow};
    assert_ok(amp_raw_adamw(pair, 2, &options));
    assert_false(overflow);
    assert_near(norm, 10, 0);
    assert_near(second.grad[15], 1, 1e-6);
    assert_near(first.exp_avg[8], 0.1, 1e-7);

    static buffers before;
    second.grad[3] = INFINITY;
    before = first;
    assert_ok(amp_raw_adamw(pair, 2, &options));
    assert_true(overflow && isinf(norm) && pair[0].steps == 1);
    assert_memory_equal(&first, &before, sizeof first);
    options.overflow = NULL;
    assert_ok(amp_raw_adamw(pair, 2, &options));
    assert_true(isnan(second.weight[3]));
}

static double mean_weight(const amp_raw_adamw_parameter *parameter)
{
    static double values[MOST];
    assert_ok(amp_raw_cast(values, AMP_FLOAT64, parameter->weight, parameter->weight_dtype, MOST));
    double sum = 0;
    for (int64_t i = 0; i < MOST; i++)
        sum += values[i];
    return sum / MOST;
}

TEST(sixteen_bit_weights_keep_small_updates_unless_rounded_to_nearest)
{
    const struct {
        amp_dtype dtype;
        float start, spacing;
    } cases[] = {{AMP_BFLOAT16, 0.75F, 0x1p-8F},
                 {AMP_FLOAT16, -0.75F, 0x1p-11F},
                 {AMP_FLOAT16, 0x1p-18F, 0x1p-24F}};
    for (int32_t c = 0; c < 2 * LENGTH(cases); c++) {
        float start = cases[c / 2].start, spacing = cases[c / 2].spacing;
        amp_raw_adamw_group group = group_with(spacing / 8, 0.999);
        group.stochastic_rounding = c % 2;
        amp_raw_adamw_parameter parameter = fresh(&first, MOST, 32, &group);
        parameter.weight_dtype = cases[c / 2].dtype;
        for (int64_t i = 0; i < MOST; i++)
            first.grad[i] = 1, second.weight[i] = start;
        assert_ok(
            amp_raw_cast(first.weight, parameter.weight_dtype, second.weight, AMP_FLOAT32, MOST));
        for (int t = 0; t < 8; t++)
            step(&parameter);
        /* Each weight's deviation is under one spacing; this is five of their mean's. */
        assert_near(mean_weight(&parameter), c % 2 ? start - spacing : start,
                    5 * spacing / sqrt(MOST));
    }
}

static float master_at(const buffers *b, int64_t i)
{
    uint16_t high;
    memcpy(&high, (const char *)b->weight + 2 * i, sizeof high);
    uint32_t bits = ((uint32_t)high << 16) + (uint32_t)(b->correction[i] * 256);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

TEST(a_master_weight_has_24_bits)
{
    enum { STEPS = 20, COUNT = BLOCK + 7 };
    amp_raw_adamw_group group = group_with(1e-4, 0.999);
    amp_raw_adamw_parameter pair[] = {fresh(&first, COUNT, 32, &group),
                                      fresh(&second, COUNT, 32, &group)};
    pair[1].weight_dtype = AMP_BFLOAT16;
    pair[1].correction = second.correction;
    for (int64_t i = 0; i < COUNT; i++)
        first.weight[i] = i % 2 ? 1 : -1; /* where a step down changes the exponent */
    assert_ok(amp_raw_cast(second.weight, AMP_BFLOAT16, first.weight, AMP_FLOAT32, COUNT));
    uint64_t seed = 4;
    for (int t = 1; t <= STEPS; t++) {
        for (int64_t i = 0; i < COUNT; i++)
            first.grad[i] = second.grad[i] = signed_uniform(&seed);
        assert_ok(amp_raw_adamw(pair, 2, NULL));
        for (int64_t i = 0; i < COUNT; i++)
            assert_near(master_at(&second, i), first.weight[i], t * 0x1p-15);
    }

    /* Pruning, say, writes weights and leaves their corrections. */
    const uint16_t overwritten[] = {0x0000, 0x8000, 0x7F80, 0x7FFF};
    memcpy(second.weight, overwritten, sizeof overwritten);
    memcpy(second.correction, (const int8_t[]){-5, -5, 5, 127}, 4);
    group.lr = 0;
    step(&pair[1]);
    assert_true(master_at(&second, 0) == 0 && master_at(&second, 1) == 0);
    assert_true(isinf(master_at(&second, 2)) && isnan(master_at(&second, 3)));
}

TEST(an_invalid_raw_call_names_its_cause_and_changes_nothing)
{
    amp_raw_adamw_group bad_group = group_with(1, 1);
    amp_raw_adamw_parameter good = fresh(&second, 4, 8, NULL), bad[7];
    for (int32_t i = 0; i < LENGTH(bad); i++)
        bad[i] = good;
    bad[0].group = &bad_group;
    bad[1].count = -1;
    bad[2].weight_dtype = AMP_FLOAT64;
    bad[3].correction = second.correction;
    bad[4].exp_avg_sq = NULL;
    bad[5].exp_avg = first.weight;
    bad[6].steps = -1;
    const struct {
        amp_status code;
        const char *text;
    } errors[] = {{AMP_ERR_ARGUMENT, "beta2"},      {AMP_ERR_SHAPE, "parameter 1"},
                  {AMP_ERR_DTYPE, "float64"},       {AMP_ERR_DTYPE, "needs a bfloat16"},
                  {AMP_ERR_ARGUMENT, "exp_avg_sq"}, {AMP_ERR_ARGUMENT, "overlap"},
                  {AMP_ERR_ARGUMENT, "-1 steps"}};
    for (int32_t i = 0; i < LENGTH(bad); i++) {
        amp_raw_adamw_parameter pair[] = {fresh(&first, 4, 32, NULL), bad[i]};
        first.grad[0] = 1;
        assert_fails(amp_raw_adamw(pair, 2, NULL), errors[i].code, errors[i].text);
        assert_true(first.weight[0] == 0 && pair[0].steps == 0);
    }
    amp_raw_adamw_options options = {.size = sizeof options};
    assert_fails(amp_raw_adamw(&good, 1, &options), AMP_ERR_ARGUMENT, "loss scale");
    assert_fails(amp_raw_adamw(NULL, 1, NULL), AMP_ERR_ARGUMENT, "list of parameters");
    assert_ok(amp_raw_adamw(NULL, 0, NULL));
}

/* ---- On tensors ---- */

static amp_optimizer *with_masters(amp_list *parameters, amp_algorithm algorithm, bool masters)
{
    amp_optimizer_options options;
    amp_optimizer_options_init(&options, sizeof options, algorithm);
    options.master_weights = masters;
    return amp_optimizer_new(parameters, &options);
}

static amp_tensor *with_gradient(amp_tensor *weight)
{
    amp_set_grad(trainable(weight), amp_clone(amp_detach(weight)));
    return weight;
}

TEST(a_parameter_takes_seven_bytes_in_place_of_sixteen)
{
    enum {
        COUNT = 1 << 16,
        COUNTERS = 1024
    }; /* the two counts of steps, as the pool rounds them */
    const struct {
        amp_algorithm algorithm;
        amp_dtype dtype;
        double bytes;
    } cases[] = {{AMP_ADAMW, AMP_FLOAT32, 16},
                 {AMP_ADAMW, AMP_BFLOAT16, 13},
                 {AMP_ADAMW8BIT, AMP_FLOAT32, 10.125},
                 {AMP_ADAMW8BIT, AMP_BFLOAT16, 7.125}};
    for (int32_t c = 0; c < LENGTH(cases); c++) {
        amp_scope scope = amp_scope_begin();
        double before = (double)memory_of("cpu").bytes_in_use;
        amp_tensor *weight = with_gradient(amp_zeros(AMP_DIMS(COUNT), cases[c].dtype, "cpu"));
        assert_ok(amp_optimizer_step(with_masters(LIST(weight), cases[c].algorithm, true)));
        assert_near((double)memory_of("cpu").bytes_in_use - before, cases[c].bytes * COUNT,
                    COUNTERS);
        assert_ok(amp_scope_end(scope));
    }
}

TEST(an_optimizer_gives_the_raw_calls_bits_in_any_layout)
{
    enum { ROWS = 50, COLUMNS = 3, COUNT = ROWS * COLUMNS };
    amp_raw_adamw_parameter parameter = fresh(&first, COUNT, 8, NULL);
    amp_tensor *values = amp_randn(AMP_DIMS(COLUMNS, ROWS), AMP_FLOAT32, "cpu");
    amp_tensor *weight = with_gradient(amp_detach(amp_transpose(values, 0, 1)));
    assert_ok(amp_tensor_read(weight, first.weight, AMP_FLOAT32, COUNT));
    memcpy(first.grad, first.weight, sizeof first.grad);
    amp_optimizer *optimizer = amp_adamw8bit(LIST(weight), 1e-3);
    for (int t = 0; t < 3; t++) {
        step(&parameter);
        assert_ok(amp_optimizer_step(optimizer));
    }
    assert_ok(amp_tensor_read(weight, second.weight, AMP_FLOAT32, COUNT));
    assert_memory_equal(first.weight, second.weight, COUNT * sizeof(float));
}

TEST(what_has_no_kernel_is_refused_by_name_before_any_change)
{
    amp_tensor *plain = with_gradient(FLOATS("cuda", 1, 2));
    amp_tensor *low = with_gradient(vector("cuda", AMP_BFLOAT16, VALUES(1, 2)));
    assert_fails(amp_optimizer_step(amp_adamw8bit(LIST(plain), 1)), AMP_ERR_UNSUPPORTED,
                 "cuda:0 has no kernel for adamw8bit");
    assert_fails(amp_optimizer_step(with_masters(LIST(plain, low), AMP_ADAMW, true)),
                 AMP_ERR_UNSUPPORTED, "adamw with master_weights");
    assert_values(plain, 1, 2);

    plain = with_gradient(FLOATS("cpu", 1, 2));
    amp_tensor *wide = with_gradient(vector("cpu", AMP_FLOAT64, VALUES(1, 2)));
    amp_tensor *half = with_gradient(vector("cpu", AMP_FLOAT16, VALUES(1, 2)));
    assert_fails(amp_optimizer_step(amp_adamw8bit(LIST(plain, wide), 1)), AMP_ERR_DTYPE, "float64");
    assert_fails(amp_optimizer_step(with_masters(LIST(plain, half), AMP_ADAMW, true)),
                 AMP_ERR_DTYPE, "float16");
    assert_values(plain, 1, 2);
    assert_fails_null(with_masters(LIST(plain), AMP_SGD, true), AMP_ERR_ARGUMENT,
                      "sgd has no master_weights");
    assert_fails_null(with_masters(LIST(plain), AMP_ADAMW8BIT + 1, false), AMP_ERR_ARGUMENT,
                      "4 is not an algorithm");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        UNSCOPED(float32_moments_follow_the_formula_at_any_size),
        UNSCOPED(rare_and_small_gradients_beside_large_ones_get_the_updates_of_float32),
        UNSCOPED(a_slow_decay_does_not_stick_between_neighbours_that_hold_the_scales),
        UNSCOPED(zeros_extremes_and_nonfinite_gradients_leave_their_neighbours_alone),
        UNSCOPED(neither_threads_nor_padding_change_a_bit),
        UNSCOPED(a_weight_needs_no_alignment),
        UNSCOPED(one_call_unscales_clips_and_skips),
        UNSCOPED(sixteen_bit_weights_keep_small_updates_unless_rounded_to_nearest),
        UNSCOPED(a_master_weight_has_24_bits),
        UNSCOPED(an_invalid_raw_call_names_its_cause_and_changes_nothing),
        SCOPED(a_parameter_takes_seven_bytes_in_place_of_sixteen),
        SCOPED(an_optimizer_gives_the_raw_calls_bits_in_any_layout),
        SCOPED(what_has_no_kernel_is_refused_by_name_before_any_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
