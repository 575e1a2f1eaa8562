/* raw_conv.h. The op, whose code it shares, is checked against float64 in its own tests. */
#include "ops/values.h"
#include "support/devices.h"

#include <math.h>
#include <string.h>

static amp_images images_of(amp_tensor *tensor)
{
    amp_images images = {.data = (void *)amp_tensor_data(tensor),
                         .dtype = amp_tensor_dtype(tensor)};
    memcpy(images.shape, amp_tensor_shape(tensor), sizeof images.shape);
    memcpy(images.strides, amp_tensor_strides(tensor), sizeof images.strides);
    return images;
}

typedef enum memory_order { CHANNELS_FIRST, CHANNELS_LAST, WITH_GAPS, ORDERS } memory_order;

/* Room for a result of that shape, full of NaN. */
static amp_tensor *room_for(const amp_tensor *like, amp_dtype dtype, memory_order order)
{
    const int64_t *s = amp_tensor_shape(like);
    if (order == CHANNELS_LAST)
        return amp_permute(amp_full(NAN, AMP_DIMS(s[0], s[2], s[3], s[1]), dtype, "cpu"),
                           AMP_DIMS(0, 3, 1, 2));
    int64_t step = order == WITH_GAPS ? 2 : 1;
    return amp_slice(amp_full(NAN, AMP_DIMS(s[0], s[1], s[2], step * s[3]), dtype, "cpu"), 3, 0,
                     INT64_MAX, step);
}

/* Small integers, whose sums are exact in any order. */
static amp_tensor *integers(const int64_t *shape, int32_t ndim, amp_dtype dtype)
{
    return amp_cast(
        amp_cast(amp_mul(amp_randn(shape, ndim, AMP_FLOAT32, "cpu"), amp_scalar(2)), AMP_INT64),
        dtype);
}

static amp_images laid_out(amp_tensor *tensor, memory_order order)
{
    amp_tensor *copy = room_for(tensor, amp_tensor_dtype(tensor), order);
    assert_ok(amp_copy(copy, amp_detach(tensor)));
    return images_of(copy);
}

static amp_raw_conv2d_options raw_options(const amp_conv2d_options *from)
{
    amp_raw_conv2d_options options;
    amp_raw_conv2d_options_init(&options, sizeof options);
    for (int32_t d = 0; d < 2; d++) {
        options.stride[d] = from->stride[d];
        options.padding[d] = from->padding[d];
        options.dilation[d] = from->dilation[d];
    }
    options.groups = from->groups;
    options.same_padding = from->same_padding;
    return options;
}

static void check_against_the_op(const amp_conv2d_options *geometry, amp_dtype dtype,
                                 memory_order order)
{
    amp_tensor *x = trainable(integers(AMP_DIMS(2, 6, 9, 8), dtype));
    amp_tensor *weight = trainable(integers(AMP_DIMS(6, 6 / geometry->groups, 3, 2), dtype));
    amp_tensor *bias = trainable(integers(AMP_DIMS(6), dtype));
    amp_tensor *expected = amp_conv2d(x, weight, bias, geometry);
    amp_tensor *grad = integers(amp_tensor_shape(expected), 4, dtype);
    assert_ok(amp_backward(amp_sum(amp_mul(expected, grad))));

    amp_raw_conv2d_options options = raw_options(geometry);
    amp_images raw_x = laid_out(x, order), raw_weight = laid_out(weight, order),
               grad_y = laid_out(grad, order);
    amp_tensor *y = room_for(expected, dtype, order), *grad_x = room_for(x, dtype, order);
    assert_ok(amp_raw_conv2d(images_of(y), raw_x, raw_weight, amp_tensor_data(bias), &options));
    assert_close(y, expected, 0);
    assert_ok(amp_raw_conv2d_grad_input(images_of(grad_x), grad_y, raw_weight, &options));
    assert_close(grad_x, amp_get_grad(x), 0);

    amp_dtype kept = order == CHANNELS_LAST && dtype != AMP_FLOAT64 ? AMP_FLOAT32 : dtype;
    amp_tensor *grad_weight = room_for(weight, kept, order),
               *grad_bias = amp_full(NAN, AMP_DIMS(6), kept, "cpu");
    assert_ok(amp_raw_conv2d_grad_weight(images_of(grad_weight), amp_tensor_mutable_data(grad_bias),
                                         grad_y, raw_x, &options));
    assert_close(grad_weight, amp_get_grad(weight), 0);
    assert_close(amp_cast(grad_bias, dtype), amp_get_grad(bias), 0);
}

TEST(it_gives_what_the_op_does_in_any_layout)
{
    static const amp_dtype dtypes[] = {AMP_FLOAT32, AMP_BFLOAT16, AMP_FLOAT16, AMP_FLOAT64};
    static const amp_conv2d_options geometries[] = {
        {sizeof(amp_conv2d_options), {1, 1}, {0, 0}, {1, 1}, 1, false},
        {sizeof(amp_conv2d_options), {2, 3}, {1, 2}, {1, 2}, 2, false},
        {sizeof(amp_conv2d_options), {1, 1}, {0, 0}, {2, 1}, 6, true}};
    for (int32_t i = 0; i < LENGTH(dtypes); i++)
        for (int32_t j = 0; j < LENGTH(geometries) * ORDERS; j++)
            check_against_the_op(&geometries[j / ORDERS], dtypes[i], (memory_order)(j % ORDERS));
}

typedef struct sized_case {
    int64_t batch, in, out, rows, cols, tap_rows, tap_cols, stride, padding, dilation, groups;
} sized_case;

/* Of a layer with float32 parameters on 16-bit images. */
typedef struct layer_tensors {
    amp_tensor *x, *weight, *bias, *y;
} layer_tensors;

static amp_conv2d_options geometry_of(const sized_case *c)
{
    return (amp_conv2d_options){.size = sizeof(amp_conv2d_options),
                                .stride = {c->stride, c->stride},
                                .padding = {c->rows > 1 ? c->padding : 0, c->padding},
                                .dilation = {c->dilation, c->dilation},
                                .groups = c->groups};
}

/* `given->y` is y's gradient. The digits of `orders` are those of x, the weight and y. */
static void check_orders(const sized_case *c, const layer_tensors *given,
                         const layer_tensors *expected, amp_dtype dtype, int32_t orders)
{
    memory_order of_x = (memory_order)(orders % ORDERS),
                 of_weight = (memory_order)(orders / ORDERS % ORDERS),
                 of_y = (memory_order)(orders / ORDERS / ORDERS);
    amp_conv2d_options geometry = geometry_of(c);
    amp_raw_conv2d_options options = raw_options(&geometry);
    options.mode = orders % 4 < 2 ? AMP_MATMUL_FAST : AMP_MATMUL_EXACT;
    options.keep_float32_grad = true;
    /* Rounding takes this back off the weight. */
    amp_images weight = laid_out(amp_mul(given->weight, amp_scalar(1 + 0x1p-13)), of_weight);
    amp_images x = laid_out(amp_cast(given->x, dtype), of_x),
               grad_y = laid_out(amp_cast(given->y, dtype), of_y);
    layer_tensors got = {
        room_for(given->x, dtype, of_x), room_for(given->weight, AMP_FLOAT32, of_weight),
        amp_full(NAN, AMP_DIMS(c->out), AMP_FLOAT32, "cpu"), room_for(given->y, dtype, of_y)};
    assert_ok(amp_raw_conv2d(images_of(got.y), x, weight, amp_tensor_data(given->bias), &options));
    assert_ok(amp_raw_conv2d_grad_input(images_of(got.x), grad_y, weight, &options));
    assert_ok(amp_raw_conv2d_grad_weight(images_of(got.weight), amp_tensor_mutable_data(got.bias),
                                         grad_y, x, &options));
    assert_close(got.y, amp_cast(expected->y, dtype), 0);
    assert_close(got.x, amp_cast(expected->x, dtype), 0);
    assert_close(got.weight, expected->weight, 0);
    assert_close(got.bias, expected->bias, 0);
}

/* The op on "cuda" composes the matmuls of whole matrices, and shares no code with the kernels. */
static layer_tensors composed(const sized_case *c, layer_tensors *given)
{
    amp_conv2d_options geometry = geometry_of(c);
    amp_tensor *x = trainable(amp_to_device(given->x, "cuda")),
               *weight = trainable(amp_to_device(given->weight, "cuda")),
               *bias = trainable(amp_to_device(given->bias, "cuda"));
    amp_tensor *y = amp_conv2d(x, weight, bias, &geometry);
    given->y = integers(amp_tensor_shape(y), 4, AMP_FLOAT32);
    assert_ok(amp_backward(amp_sum(amp_mul(y, amp_to_device(given->y, "cuda")))));
    return (layer_tensors){amp_get_grad(x), amp_get_grad(weight), amp_get_grad(bias),
                           amp_detach(y)};
}

TEST(float32_parameters_in_every_mix_of_layouts_and_every_kind_of_box)
{
    static const sized_case cases[] = {
        {23, 3, 5, 7, 7, 3, 3, 1, 1, 1, 1},    /* several images to a box */
        {2, 2, 3, 71, 47, 3, 2, 1, 2, 2, 1},   /* several boxes to an image */
        {1, 2, 4, 1, 9001, 1, 3, 2, 1, 1, 2},  /* and to a row */
        {3, 5, 4, 9, 8, 1, 1, 1, 0, 1, 1},     /* images that are their own patches */
        {3, 5, 4, 9, 8, 1, 1, 2, 0, 1, 1},     /* inputs that nothing reads */
        {2, 3, 2, 3, 2, 2, 4, 3, 5, 1, 1},     /* outputs that read nothing */
        {2, 1, 3, 5, 1, 5, 1, 1, 0, 1, 1},     /* one output */
        {3, 8, 19, 9, 15, 3, 3, 1, 1, 1, 1},   /* the direct kernel, where it is exact: */
        {1, 16, 18, 37, 41, 3, 3, 2, 1, 1, 2}, /* with phases, */
        {1, 11, 9, 30, 45, 2, 3, 1, 3, 2, 1},  /* with more padding than taps, */
        {1, 13, 8, 1, 3000, 1, 5, 2, 4, 3, 1}, /* and in parts of a row */
        {2, 19, 19, 9, 7, 3, 3, 2, 1, 1, 19},  /* depthwise, */
        {1, 67, 67, 5, 4, 2, 3, 1, 4, 2, 67},  /* in several blocks of channels, */
        {1, 3, 3, 31, 190, 3, 4, 1, 1, 1, 3},  /* and in several boxes */
        {2, 2, 2, 1, 2000, 1, 5, 3, 1900, 2, 2},
        {1, 160, 140, 8, 8, 3, 3, 1, 1, 1, 1} /* a large filter, with fast gradients */};
    attach_test_devices();
    amp_manual_seed(3);
    for (const sized_case *c = cases; c < cases + LENGTH(cases); c++) {
        layer_tensors given = {
            integers(AMP_DIMS(c->batch, c->in, c->rows, c->cols), AMP_FLOAT32),
            integers(AMP_DIMS(c->out, c->in / c->groups, c->tap_rows, c->tap_cols), AMP_FLOAT32),
            amp_add(integers(AMP_DIMS(c->out), AMP_FLOAT32), amp_scalar(0x1p-9)), NULL};
        layer_tensors expected = composed(c, &given);
        /* The large case has all first, all last and all with gaps. */
        for (int32_t orders = 0; orders<ORDERS * ORDERS * ORDERS; orders += c->in> 99 ? 13 : 1) {
            amp_scope scope = amp_scope_begin();
            assert_ok(amp_set_num_threads(orders % 13 == 0 ? 3 : 1));
            check_orders(c, &given, &expected, orders % 2 ? AMP_FLOAT16 : AMP_BFLOAT16, orders);
            assert_ok(amp_scope_end(scope));
        }
    }
    assert_ok(amp_set_num_threads(0));
}

TEST(dense_images_have_their_orders_strides)
{
    const int64_t first[] = {60, 20, 5, 1}, last[] = {60, 1, 15, 3};
    amp_images nchw = amp_images_nchw(NULL, AMP_FLOAT32, 2, 3, 4, 5),
               nhwc = amp_images_nhwc(NULL, AMP_FLOAT32, 2, 3, 4, 5);
    assert_memory_equal(nchw.strides, first, sizeof first);
    assert_memory_equal(nhwc.strides, last, sizeof last);
    assert_memory_equal(nchw.shape, nhwc.shape, sizeof nchw.shape);
}

static amp_images line(const float *data, int64_t length)
{
    return amp_images_nchw(data, AMP_FLOAT32, 1, 1, 1, length);
}

TEST(a_negative_stride_flips_the_kernel)
{
    const float x[] = {1, 2, 4}, taps[] = {1, 10};
    float y[2] = {0};
    amp_images flipped = line(&taps[1], 2);
    flipped.strides[3] = -1;
    assert_ok(amp_raw_conv2d(line(y, 2), line(x, 3), flipped, NULL, NULL));
    assert_true(y[0] == 12 && y[1] == 24);
}

TEST(an_empty_batch_has_zero_gradients)
{
    float grad_weight[] = {NAN, NAN}, grad_bias = NAN;
    amp_images x = amp_images_nchw(NULL, AMP_FLOAT32, 0, 1, 1, 3),
               y = amp_images_nchw(NULL, AMP_FLOAT32, 0, 1, 1, 2);
    assert_ok(amp_raw_conv2d(y, x, line(grad_weight, 2), NULL, NULL));
    assert_ok(amp_raw_conv2d_grad_input(x, y, line(grad_weight, 2), NULL));
    assert_ok(amp_raw_conv2d_grad_weight(line(grad_weight, 2), &grad_bias, y, x, NULL));
    assert_true(grad_weight[0] == 0 && grad_weight[1] == 0 && grad_bias == 0);
}

TEST(what_does_not_fit_is_refused_with_nothing_written)
{
    float inputs[] = {1, 2, 4, 1, 10}, out[] = {7, 7, 7};
    amp_images x = line(inputs, 3), weight = line(inputs + 3, 2), y = line(out, 2);
    amp_images halves = weight, repeated = y, whole = x, backwards = line(inputs + 4, 2);
    halves.dtype = AMP_FLOAT16;
    repeated.strides[3] = 0;
    whole.dtype = AMP_BOOL;
    backwards.strides[3] = -2;
    assert_fails(amp_raw_conv2d(line(out, 3), x, weight, NULL, NULL), AMP_ERR_SHAPE,
                 "y has shape [1, 1, 1, 3]; it must be [1, 1, 1, 2]");
    assert_fails(amp_raw_conv2d(y, weight, x, NULL, NULL), AMP_ERR_SHAPE, "the kernel spans 1x3");
    assert_fails(amp_raw_conv2d(y, amp_images_nhwc(inputs, AMP_FLOAT32, INT64_MAX, 2, 2, 2), weight,
                                NULL, NULL),
                 AMP_ERR_SHAPE, "overflows");
    assert_fails(amp_raw_conv2d(y, x, halves, NULL, NULL), AMP_ERR_DTYPE, "the weight is float16");
    assert_fails(amp_raw_conv2d(y, whole, weight, NULL, NULL), AMP_ERR_DTYPE, "x is bool");
    assert_fails(amp_raw_conv2d(y, line(NULL, 3), weight, NULL, NULL), AMP_ERR_ARGUMENT,
                 "x is NULL");
    assert_fails(amp_raw_conv2d(repeated, x, weight, NULL, NULL), AMP_ERR_ARGUMENT,
                 "its elements overlap");
    assert_fails(amp_raw_conv2d(backwards, x, weight, NULL, NULL), AMP_ERR_ARGUMENT,
                 "y overlaps x");
    assert_fails(amp_raw_conv2d(y, x, weight, &out[1], NULL), AMP_ERR_ARGUMENT,
                 "y overlaps the bias");
    assert_fails(amp_raw_conv2d_grad_input(line(out, 3), x, weight, NULL), AMP_ERR_SHAPE,
                 "grad_y has shape");
    assert_fails(amp_raw_conv2d_grad_weight(y, &out[1], weight, x, NULL), AMP_ERR_ARGUMENT,
                 "grad_bias overlaps grad_weight");

    amp_raw_conv2d_options options;
    amp_raw_conv2d_options_init(&options, sizeof options);
    options.groups = 2;
    assert_fails(amp_raw_conv2d(y, x, weight, NULL, &options), AMP_ERR_SHAPE, "2 groups");
    options.stride[1] = 0;
    assert_fails(amp_raw_conv2d(y, x, weight, NULL, &options), AMP_ERR_ARGUMENT,
                 "raw_conv2d: the stride");
    options.mode = (amp_matmul_mode)99;
    assert_fails(amp_raw_conv2d(y, x, weight, NULL, &options), AMP_ERR_ARGUMENT, "matmul mode");
    assert_true(out[0] == 7 && out[1] == 7 && out[2] == 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(it_gives_what_the_op_does_in_any_layout),
        SCOPED(float32_parameters_in_every_mix_of_layouts_and_every_kind_of_box),
        SCOPED(dense_images_have_their_orders_strides),
        SCOPED(a_negative_stride_flips_the_kernel),
        SCOPED(an_empty_batch_has_zero_gradients),
        SCOPED(what_does_not_fit_is_refused_with_nothing_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
