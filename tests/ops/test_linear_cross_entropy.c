#include "ops/values.h"
#include "support/devices.h"

#include <math.h>

enum { X, WEIGHT, BIAS, GRADS };

typedef struct layer {
    amp_tensor *inputs[GRADS], *labels;
} layer;

static amp_linear_cross_entropy_options chunked(amp_reduction reduction, int64_t chunk_rows)
{
    amp_linear_cross_entropy_options options;
    amp_linear_cross_entropy_options_init(&options, sizeof options);
    options.reduction = reduction;
    options.chunk_rows = chunk_rows;
    return options;
}

/* Sixteenths, which every type holds exactly. */
static amp_tensor *sixteenths(const int64_t *shape, int32_t ndim, double spread)
{
    amp_tensor *normal =
        amp_mul(amp_randn(shape, ndim, AMP_FLOAT32, "cpu"), amp_scalar(16 * spread));
    return amp_div(amp_cast(normal, AMP_INT64), amp_scalar(16));
}

/* Every fifth label is ignored. */
static layer random_layer(int64_t rows, int64_t width, int64_t classes)
{
    amp_tensor *labels = amp_empty(&rows, 1, AMP_INT64, "cpu");
    for (int64_t i = 0; i < rows; i++)
        ((int64_t *)amp_tensor_mutable_data(labels))[i] = i % 5 == 4 ? -100 : i * 7919 % classes;
    return (layer){{sixteenths(AMP_DIMS(rows, width), 0.5),
                    sixteenths(AMP_DIMS(classes, width), 0.25), sixteenths(&classes, 1, 0.5)},
                   labels};
}

static layer copy_of(const layer *from, amp_dtype dtype, const char *device)
{
    layer copy = {.labels = amp_to_device(from->labels, device)};
    for (int32_t i = 0; i < GRADS; i++)
        copy.inputs[i] = trainable(
            amp_to_device(amp_cast(amp_clone(amp_detach(from->inputs[i])), dtype), device));
    return copy;
}

static amp_tensor *loss_of(const layer *self, const amp_linear_cross_entropy_options *options)
{
    return amp_linear_cross_entropy(self->inputs[X], self->inputs[WEIGHT], self->inputs[BIAS],
                                    self->labels, options);
}

/* ---- Against linear and cross_entropy in float64 ---- */

static void assert_within(amp_tensor *actual, amp_tensor *expected, amp_tensor *bound)
{
    check_shape(actual, amp_tensor_shape(expected), amp_tensor_ndim(expected), __FILE__, __LINE__);
    const double *got = values_of(actual), *wanted = values_of(expected),
                 *allowed = values_of(bound);
    for (int64_t i = 0; i < amp_tensor_numel(expected); i++)
        assert_near(got[i], wanted[i], allowed[i]);
}

static double roundoff(amp_dtype dtype)
{
    return dtype == AMP_BFLOAT16 ? 0x1p-8 : dtype == AMP_FLOAT16 ? 0x1p-11 : 0x1p-24;
}

/* The operands' sums are exact in fp32, so a logit is off by one rounding, d. That moves a row's
 * loss, and the log of a probability, by 2 d at most. A gradient sums terms that are each rounded
 * once more, and is then rounded itself. Every fp32 sum, exponential and logarithm along the way
 * adds 2^-23 of its result at most. */
static void check_against_float64(const layer *source, amp_dtype dtype, const char *device,
                                  amp_linear_cross_entropy_options options)
{
    layer exact = copy_of(source, AMP_FLOAT64, "cpu"), tried = copy_of(source, dtype, device);
    amp_tensor *logits = amp_linear(exact.inputs[X], exact.inputs[WEIGHT], exact.inputs[BIAS]);
    amp_loss_options same = {sizeof same, options.reduction, options.ignore_index,
                             options.label_smoothing};
    amp_tensor *expected = amp_cross_entropy_with(logits, exact.labels, &same);
    amp_tensor *actual = loss_of(&tried, &options), *free_logits = trainable(amp_detach(logits));
    assert_int_equal(amp_tensor_dtype(actual), dtype);
    amp_tensor *outer = amp_scalar(0.75),
               *losses[] = {expected, actual,
                            amp_cross_entropy_with(free_logits, exact.labels, &same)};
    for (int32_t i = 0; i < LENGTH(losses); i++)
        assert_ok(amp_backward(amp_sum(amp_mul(losses[i], outer))));

    const int64_t *sizes = amp_tensor_shape(logits);
    double rows = (double)sizes[0], fp32 = (double)(sizes[0] + sizes[1] + 16) * 0x1p-23;
    double shift = 2 * roundoff(dtype) * amp_item(amp_max(amp_abs(logits)));
    double terms = options.reduction == AMP_REDUCTION_SUM ? rows : 1;
    assert_within(actual, expected,
                  amp_add(amp_mul(amp_abs(expected), amp_scalar(roundoff(dtype) + fp32)),
                          amp_scalar(terms * (shift + fp32))));

    /* A term is at most the row's gradient times the probability plus the target. */
    double row_grad = options.reduction == AMP_REDUCTION_MEAN ? 1 / floor(0.8 * rows) : 1;
    amp_tensor *size =
        amp_add(amp_abs(amp_get_grad(free_logits)),
                amp_mul(amp_softmax(logits, 1, AMP_DTYPE_DEFAULT), amp_scalar(2 * row_grad)));
    double underflow = dtype == AMP_FLOAT16 ? 0x1p-25 : 0;
    amp_tensor *error =
        amp_add(amp_mul(size, amp_scalar(expm1(shift) + 2 * roundoff(dtype) + fp32)),
                amp_scalar(underflow));
    amp_tensor *bounds[] = {amp_matmul(error, amp_abs(exact.inputs[WEIGHT])),
                            amp_matmul(amp_transpose(error, 0, 1), amp_abs(exact.inputs[X])),
                            amp_sum_dims(error, AMP_DIMS(0), false, AMP_DTYPE_DEFAULT)};
    for (int32_t i = 0; i < GRADS; i++)
        assert_within(amp_get_grad(tried.inputs[i]), amp_get_grad(exact.inputs[i]),
                      amp_add(bounds[i], amp_scalar(underflow)));
}

TEST(it_is_linear_then_cross_entropy_for_any_chunk)
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16};
    static const char *const devices[] = {"cpu", "cuda", "xpu"};
    static const int64_t chunks[] = {0, 1, 16, 36, 1000};
    layer source = random_layer(37, 19, 1061);
    for (int32_t i = 0; i < 3 * LENGTH(dtypes) * LENGTH(chunks); i++) {
        amp_scope scope = amp_scope_begin();
        amp_linear_cross_entropy_options options = chunked((amp_reduction)(i % 3), chunks[i / 9]);
        options.label_smoothing = i % 2 ? 0.125 : 0;
        check_against_float64(&source, dtypes[i / 3 % 3], devices[(i + i / 9) % 3], options);
        assert_ok(amp_scope_end(scope));
    }
}

/* ---- Precision ---- */

/* With equal logits, the gradient of a class that is no label is x / classes. That is 2^-12 here,
 * and a mean over 2^13 rows takes each row's share of it to where float16 rounds it to 0. */
TEST(float16_gradients_do_not_underflow_before_the_loss_scale)
{
    const int64_t rows = 1 << 13, classes = 1 << 12;
    const double scales[] = {1, 65536, 0x1p40};
    layer net = {{amp_full(1, AMP_DIMS(rows, 1), AMP_FLOAT32, "cpu"),
                  trainable(amp_zeros(AMP_DIMS(classes, 1), AMP_FLOAT32, "cpu")), amp_none()},
                 amp_zeros(&rows, 1, AMP_INT64, "cpu")};
    for (int32_t i = 0; i < LENGTH(scales); i++) {
        assert_ok(amp_autocast_begin("cpu", AMP_FLOAT16));
        amp_tensor *loss = loss_of(&net, NULL);
        assert_ok(amp_autocast_end());
        assert_int_equal(amp_tensor_dtype(loss), AMP_FLOAT32);
        assert_ok(amp_backward(amp_mul(loss, amp_scalar(scales[i]))));
        double expected = scales[i] / (double)classes;
        assert_near(values_of(amp_get_grad(net.inputs[WEIGHT]))[1], expected, expected * 0x1p-11);
        assert_ok(amp_set_grad(net.inputs[WEIGHT], amp_none()));
    }
}

/* bfloat16 cannot count past 256 halves. */
TEST(a_weights_gradient_is_summed_across_chunks_in_float32)
{
    const int64_t rows = 1001;
    layer net = {{amp_full(1, AMP_DIMS(rows, 1), AMP_FLOAT32, "cpu"),
                  trainable(amp_zeros(AMP_DIMS(2, 1), AMP_FLOAT32, "cpu")),
                  trainable(amp_zeros(AMP_DIMS(2), AMP_FLOAT32, "cpu"))},
                 amp_zeros(&rows, 1, AMP_INT64, "cpu")};
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_SUM, 1);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *loss = loss_of(&net, &options);
    assert_ok(amp_autocast_end());
    assert_ok(amp_backward(loss));
    assert_values(amp_get_grad(net.inputs[WEIGHT]), -500.5, 500.5);
    assert_values(amp_get_grad(net.inputs[BIAS]), -500.5, 500.5);
}

TEST(an_overflowed_logit_reaches_the_gradient)
{
    layer net = {{amp_full(300, AMP_DIMS(1, 1), AMP_FLOAT16, "cpu"),
                  trainable(amp_full(300, AMP_DIMS(2, 1), AMP_FLOAT16, "cpu")), amp_none()},
                 INTEGERS(0)};
    assert_ok(amp_backward(loss_of(&net, NULL)));
    assert_values(amp_get_grad(net.inputs[WEIGHT]), NAN, NAN);
}

TEST(a_mean_of_no_rows_is_nan_and_moves_nothing)
{
    layer net = {{counting(AMP_DIMS(2, 1)), trainable(counting(AMP_DIMS(2, 1))), amp_none()},
                 INTEGERS(-100, -100)};
    amp_tensor *loss = loss_of(&net, NULL);
    assert_values(loss, NAN);
    assert_ok(amp_backward(loss));
    assert_values(amp_get_grad(net.inputs[WEIGHT]), 0, 0);
}

/* ---- Cost ---- */

static amp_memory_stats memory_now(void)
{
    amp_memory_stats stats;
    assert_ok(amp_memory_get_stats("cpu", &stats, sizeof stats));
    return stats;
}

static double multiply_adds(void)
{
    amp_matmul_stats stats;
    assert_ok(amp_matmul_get_stats(&stats, sizeof stats));
    return (double)(stats.fast + stats.refused + stats.exact + stats.library);
}

TEST(a_step_holds_one_chunk_and_one_copy_of_each_gradient)
{
    const int64_t rows = 256, width = 64, classes = 2048, chunk = 16;
    layer net = random_layer(rows, width, classes);
    trainable(net.inputs[X]);
    trainable(net.inputs[WEIGHT]);
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_MEAN, chunk);
    assert_ok(amp_memory_reset_peak("cpu"));
    int64_t before = memory_now().bytes_in_use;
    assert_ok(amp_backward(loss_of(&net, &options)));
    int64_t floats = chunk * (classes + width) + (rows + classes) * width + 8 * rows;
    assert_in_range(memory_now().peak_bytes_in_use - before, 0, floats * sizeof(float));
}

TEST(steps_that_ignore_different_rows_use_the_same_memory)
{
    const int64_t rows = 64, classes = 4096;
    layer net = random_layer(rows, 1, classes);
    assert_ok(amp_memory_empty_cache("cpu"));
    for (int64_t ignored = 0; ignored < rows / 2; ignored++) {
        ((int64_t *)amp_tensor_mutable_data(net.labels))[ignored] = -100;
        assert_non_null(loss_of(&net, NULL));
    }
    assert_in_range(memory_now().bytes_cached, 0, rows * classes * sizeof(float) * 5 / 4);
}

TEST(a_tied_embedding_adds_its_rows_to_the_weights_gradient_in_place)
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT64};
    amp_tensor *tokens = INTEGERS(7, 2000, 7, 0), *labels = INTEGERS(2000, 7, -100, 1);
    for (int32_t i = 0; i < LENGTH(dtypes); i++) {
        amp_tensor *tied = amp_cast(sixteenths(AMP_DIMS(2048, 64), 0.25), dtypes[i]);
        amp_tensor *table = trainable(amp_clone(tied)), *head = trainable(amp_clone(tied));
        assert_ok(amp_backward(amp_linear_cross_entropy(amp_embedding(tokens, table), head,
                                                        amp_none(), labels, NULL)));
        trainable(tied);
        assert_ok(amp_memory_reset_peak("cpu"));
        int64_t before = memory_now().bytes_in_use, floats = amp_tensor_numel(tied);
        assert_ok(amp_backward(
            amp_linear_cross_entropy(amp_embedding(tokens, tied), tied, amp_none(), labels, NULL)));
        if (dtypes[i] == AMP_FLOAT32)
            assert_in_range(memory_now().peak_bytes_in_use - before, 0, 5 * floats);
        assert_close(amp_get_grad(tied), amp_add(amp_get_grad(head), amp_get_grad(table)), 0);
    }
}

TEST(a_reduced_loss_takes_no_more_matmuls_than_the_layer)
{
    const double kept = 20; /* the other rows are ignored */
    layer net = random_layer(24, 8, 40);
    net.inputs[BIAS] = amp_none();
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_MEAN, 8);
    for (int32_t trained = 0; trained <= 2; trained++) {
        double before = multiply_adds();
        amp_tensor *loss = loss_of(&net, &options);
        if (trained > 0)
            assert_ok(amp_backward(loss));
        assert_near(multiply_adds() - before, (1 + trained) * kept * 8 * 40, 0);
        if (trained < 2)
            trainable(net.inputs[trained]);
    }
    double before = multiply_adds();
    assert_ok(amp_no_grad_begin());
    assert_non_null(loss_of(&net, &options));
    assert_ok(amp_no_grad_end());
    assert_near(multiply_adds() - before, kept * 8 * 40, 0);
}

TEST(the_host_never_waits_for_a_device)
{
    layer source = random_layer(9, 4, 7), net = copy_of(&source, AMP_FLOAT16, "cuda");
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_MEAN, 4);
    int64_t before = cuda_downloads();
    assert_ok(amp_backward(loss_of(&net, &options)));
    assert_int_equal(cuda_downloads(), before);
}

/* ---- Backward ---- */

TEST(a_retained_graph_gives_its_gradients_again)
{
    layer source = random_layer(9, 4, 7), net = copy_of(&source, AMP_FLOAT32, "cpu");
    amp_backward_options retain;
    amp_backward_options_init(&retain, sizeof retain);
    retain.retain_graph = true;
    amp_tensor *loss = loss_of(&net, NULL);
    assert_ok(amp_div_inplace(loss, amp_scalar(3)));
    assert_ok(amp_backward_with(loss, &retain));
    amp_tensor *twice = amp_mul(amp_get_grad(net.inputs[WEIGHT]), amp_scalar(2));
    assert_ok(amp_backward(loss));
    assert_close(amp_get_grad(net.inputs[WEIGHT]), twice, 0);
}

TEST(no_gradient_passes_for_a_constant_in_a_second_derivative)
{
    layer source = random_layer(9, 4, 7), net = copy_of(&source, AMP_FLOAT32, "cpu");
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = true;
    amp_tensor *loss = loss_of(&net, NULL);
    for (int32_t i = 0; i < GRADS; i++) {
        amp_list *wanted = amp_list_new();
        assert_ok(amp_list_append(wanted, "", net.inputs[i]));
        amp_tensor *grad = amp_list_tensor(amp_grad(loss, wanted, &options), 0);
        assert_fails(amp_backward(amp_add(loss, amp_sum(grad))), AMP_ERR_UNSUPPORTED,
                     "no second one");
    }
}

/* ---- Arguments ---- */

TEST(leading_dimensions_are_rows)
{
    layer flat = random_layer(6, 4, 7), stacked = flat;
    stacked.inputs[X] = amp_reshape(flat.inputs[X], AMP_DIMS(2, 3, 4));
    stacked.labels = amp_reshape(flat.labels, AMP_DIMS(2, 3));
    amp_linear_cross_entropy_options each = chunked(AMP_REDUCTION_NONE, 4);
    assert_close(loss_of(&stacked, &each), amp_reshape(loss_of(&flat, &each), AMP_DIMS(2, 3)), 0);
}

TEST(operands_that_do_not_fit_are_refused)
{
    layer net = random_layer(3, 4, 7);
    amp_tensor *x = net.inputs[X], *w = net.inputs[WEIGHT], *none = amp_none(),
               *labels = net.labels;
    assert_fails_null(amp_linear_cross_entropy(x, counting(AMP_DIMS(7, 5)), none, labels, NULL),
                      AMP_ERR_SHAPE, "[out, in]");
    assert_fails_null(amp_linear_cross_entropy(x, counting(AMP_DIMS(0, 4)), none, labels, NULL),
                      AMP_ERR_SHAPE, "at least one class");
    assert_fails_null(amp_linear_cross_entropy(x, w, FLOATS(1, 2), labels, NULL), AMP_ERR_SHAPE,
                      "the bias has shape [2]");
    assert_fails_null(amp_linear_cross_entropy(x, w, none, INTEGERS(1, 2), NULL), AMP_ERR_SHAPE,
                      "the labels [2]");
    assert_fails_null(amp_linear_cross_entropy(x, w, none, counting(AMP_DIMS(3, 7)), NULL),
                      AMP_ERR_DTYPE, "probabilities");
    assert_fails_null(amp_linear_cross_entropy(x, amp_cast(w, AMP_FLOAT16), none, labels, NULL),
                      AMP_ERR_DTYPE, "float32 and float16");
    assert_fails_null(amp_linear_cross_entropy(x, amp_to_device(w, "cuda"), none, labels, NULL),
                      AMP_ERR_DEVICE, "cuda");
    assert_fails_null(amp_linear_cross_entropy(x, w, NULL, labels, NULL), AMP_ERR_ARGUMENT,
                      "amp_none()");
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_MEAN, 1);
    assert_fails_null(amp_linear_cross_entropy(x, w, none, INTEGERS(1, 2, 7), &options),
                      AMP_ERR_INDEX, "linear_cross_entropy: label 7 (at position 2)");
}

TEST(options_out_of_range_are_refused)
{
    layer net = random_layer(3, 4, 2);
    amp_linear_cross_entropy_options options = chunked(AMP_REDUCTION_MEAN, -1);
    assert_fails_null(loss_of(&net, &options), AMP_ERR_ARGUMENT, "chunk_rows");
    options = chunked((amp_reduction)3, 0);
    assert_fails_null(loss_of(&net, &options), AMP_ERR_ARGUMENT, "not a reduction");
    options = chunked(AMP_REDUCTION_MEAN, 0);
    options.class_weight = FLOATS(1, 2, 3);
    assert_fails_null(loss_of(&net, &options), AMP_ERR_SHAPE, "it must be [2]");
    options.class_weight = INTEGERS(1, 2);
    assert_fails_null(loss_of(&net, &options), AMP_ERR_DTYPE, "int64");
    options.class_weight = FLOATS(1, 2);
    options.label_smoothing = 0.5;
    assert_fails_null(loss_of(&net, &options), AMP_ERR_UNSUPPORTED, "label smoothing");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED(it_is_linear_then_cross_entropy_for_any_chunk),
        SCOPED(float16_gradients_do_not_underflow_before_the_loss_scale),
        SCOPED(a_weights_gradient_is_summed_across_chunks_in_float32),
        SCOPED(an_overflowed_logit_reaches_the_gradient),
        SCOPED(a_mean_of_no_rows_is_nan_and_moves_nothing),
        SCOPED(a_step_holds_one_chunk_and_one_copy_of_each_gradient),
        SCOPED(steps_that_ignore_different_rows_use_the_same_memory),
        SCOPED(a_tied_embedding_adds_its_rows_to_the_weights_gradient_in_place),
        SCOPED(a_reduced_loss_takes_no_more_matmuls_than_the_layer),
        SCOPED(the_host_never_waits_for_a_device),
        SCOPED(a_retained_graph_gives_its_gradients_again),
        SCOPED(no_gradient_passes_for_a_constant_in_a_second_derivative),
        SCOPED(leading_dimensions_are_rows),
        SCOPED(operands_that_do_not_fit_are_refused),
        SCOPED(options_out_of_range_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
