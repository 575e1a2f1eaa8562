/* permute, slice, split, cat, stack and embedding. */
#include "ops/values.h"

#define LIST(...) (amp_tensor *[]){__VA_ARGS__}, LENGTH(((amp_tensor *[]){__VA_ARGS__}))

TEST(permute_names_each_dimension_once)
{
    amp_tensor *x = counting(AMP_DIMS(2, 1, 3)), *turned = amp_permute(x, AMP_DIMS(-1, 0, 1));
    assert_shape(turned, 3, 2, 1);
    assert_values(turned, 0, 3, 1, 4, 2, 5);
    assert_fails_null(amp_permute(x, AMP_DIMS(0, 1, -3)), AMP_ERR_ARGUMENT, "[0, 1, -3]");
    assert_fails_null(amp_permute(x, AMP_DIMS(0, 1)), AMP_ERR_ARGUMENT, "each dimension");
    assert_fails_null(amp_permute(x, AMP_DIMS(0, 1, 3)), AMP_ERR_INDEX, "dimension 3");
}

/* Random bytes, so that every bit pattern must survive, signalling NaNs too. */
static amp_tensor *random_bytes(const int64_t *shape, int32_t ndim, amp_dtype dtype)
{
    amp_tensor *x = amp_zeros(shape, ndim, dtype, "cpu");
    int64_t count = amp_tensor_numel(x) * (int64_t)amp_dtype_size(dtype);
    const double *draws = values_of(amp_rand(&count, 1, AMP_FLOAT32, "cpu"));
    uint8_t *bytes = amp_tensor_mutable_data(x);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(draws[i] * (dtype == AMP_BOOL ? 2 : 256));
    return x;
}

TEST(a_transposed_copy_moves_every_bit)
{
    enum { ROWS = 71, MIDDLE = 3, COLUMNS = 269 }; /* whole tiles and ragged ones, in any type */
    static const amp_dtype dtypes[] = {AMP_BOOL, AMP_BFLOAT16, AMP_FLOAT32, AMP_INT64};
    for (int32_t d = 0; d < LENGTH(dtypes); d++) {
        size_t size = amp_dtype_size(dtypes[d]);
        amp_tensor *x = random_bytes(AMP_DIMS(ROWS, MIDDLE, COLUMNS), dtypes[d]);
        const char *from = amp_tensor_data(x);
        const char *to = amp_tensor_data(amp_contiguous(amp_permute(x, AMP_DIMS(2, 1, 0))));
        for (size_t i = 0; i < (size_t)ROWS * MIDDLE * COLUMNS; i++) {
            size_t row = i % ROWS, middle = i / ROWS % MIDDLE, column = i / ROWS / MIDDLE;
            assert_memory_equal(to + i * size,
                                from + ((row * MIDDLE + middle) * COLUMNS + column) * size, size);
        }
    }
}

TEST(a_transposed_copy_converts_and_keeps_to_its_view)
{
    amp_tensor *room = amp_zeros(AMP_DIMS(12, 20), AMP_BFLOAT16, "cpu");
    assert_ok(
        amp_copy(amp_narrow(room, 1, 2, 17), amp_transpose(counting(AMP_DIMS(17, 12)), 0, 1)));
    const double *values = values_of(room);
    for (int32_t i = 0; i < 12 * 20; i++) {
        int32_t row = i / 20, column = i % 20 - 2;
        assert_near(values[i], column >= 0 && column < 17 ? column * 12 + row : 0, 0);
    }
}

TEST(slice_takes_bounds_as_python_does)
{
    amp_tensor *x = counting(AMP_DIMS(7));
    assert_values(amp_slice(x, 0, 0, INT64_MAX, 3), 0, 3, 6);
    assert_values(amp_slice(x, 0, INT64_MIN, -3, 2), 0, 2);
    assert_values(amp_slice(x, 0, -2, 7, INT64_MAX), 5);
    assert_shape(amp_slice(x, 0, 5, 2, 1), 0);
    assert_fails_null(amp_slice(x, 0, 0, 7, 0), AMP_ERR_ARGUMENT, "positive, not 0");
    assert_fails_null(amp_slice(amp_scalar(1), 0, 0, 1, 1), AMP_ERR_INDEX, "no dimensions");
}

TEST(the_parts_of_a_split_cost_one_full_gradient)
{
    enum { ROWS = 100, WIDTH = 300, BYTES = ROWS * WIDTH * 4 };
    amp_tensor *x = trainable(counting(AMP_DIMS(ROWS, WIDTH))), *parts[3];
    assert_ok(amp_split(x, AMP_DIMS(1, 298, 1), -1, parts));
    assert_values(amp_narrow(parts[2], 0, 0, 2), 299, 599);
    amp_tensor *loss = amp_sub(amp_sum(parts[0]), amp_sum(parts[2]));
    amp_memory_stats before, after;
    assert_ok(amp_memory_reset_peak("cpu"));
    assert_ok(amp_memory_get_stats("cpu", &before, sizeof before));
    assert_ok(amp_backward(loss));
    assert_ok(amp_memory_get_stats("cpu", &after, sizeof after));
    assert_in_range(after.peak_bytes_in_use - before.bytes_in_use, BYTES, BYTES + 4096);
    assert_values(amp_slice(amp_narrow(amp_get_grad(x), 0, 9, 1), 1, 1, WIDTH, 149), 0, 0, -1);
    assert_values(amp_sum(amp_narrow(amp_get_grad(x), 1, 0, 1)), ROWS);
}

TEST(a_bad_split_gives_no_parts)
{
    amp_tensor *x = counting(AMP_DIMS(5)), *parts[2] = {x, x};
    assert_fails(amp_split(x, AMP_DIMS(2, 2), 0, parts), AMP_ERR_SHAPE, "add up");
    assert_null(parts[0]);
    assert_null(parts[1]);
    assert_fails(amp_split(x, AMP_DIMS(-1, 6), 0, parts), AMP_ERR_SHAPE, "negative");
    assert_fails(amp_split(x, AMP_DIMS(2, 3), 1, parts), AMP_ERR_INDEX, "dimension 1");
    assert_fails(amp_split(x, AMP_DIMS(2, 3), 0, NULL), AMP_ERR_ARGUMENT, "room");
}

TEST(any_number_of_tensors_concatenate)
{
    enum { COUNT = 100 };
    amp_tensor *parts[COUNT];
    for (int32_t i = 0; i < COUNT; i++)
        parts[i] = trainable(vector_of(i % 2 ? AMP_BFLOAT16 : AMP_FLOAT16, VALUES(i)));
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *joined = amp_cat(parts, COUNT, 0);
    assert_int_equal(amp_tensor_dtype(joined), AMP_FLOAT32);
    assert_close(joined, counting(AMP_DIMS(COUNT)), 0);
    assert_close(amp_stack(parts, COUNT, -1), counting(AMP_DIMS(1, COUNT)), 0);
    assert_ok(amp_backward(amp_sum(amp_mul(joined, joined))));
    for (int32_t i = 0; i < COUNT; i++)
        assert_values(amp_get_grad(parts[i]), 2 * i);
}

TEST(tensors_that_do_not_fit_are_not_concatenated)
{
    amp_tensor *a = counting(AMP_DIMS(2, 3)), *b = counting(AMP_DIMS(2, 4));
    assert_fails_null(amp_cat(LIST(a, a, b), 0), AMP_ERR_SHAPE, "tensor 2 has shape [2, 4]");
    assert_fails_null(amp_cat(LIST(a, counting(AMP_DIMS(2))), 1), AMP_ERR_SHAPE, "tensor 1");
    assert_fails_null(amp_stack(LIST(a, b), 1), AMP_ERR_SHAPE, "tensor 1");
    assert_fails_null(amp_cat(LIST(a, a), 2), AMP_ERR_INDEX, "dimension 2");
    assert_fails_null(amp_cat(LIST(a, amp_none()), 0), AMP_ERR_ARGUMENT, "amp_none()");
    assert_fails_null(amp_cat(&a, 0, 0), AMP_ERR_ARGUMENT, "at least one");
    assert_fails_null(amp_cat(LIST(amp_scalar(1)), 0), AMP_ERR_SHAPE, "0 dimensions");
    assert_fails_null(amp_stack(LIST(counting(AMP_DIMS(1, 1, 1, 1, 1, 1, 1, 1))), 0), AMP_ERR_SHAPE,
                      "8 dimensions");
    assert_fails_null(amp_bmm(a, a), AMP_ERR_SHAPE, "[batch, m, k]");
}

TEST(embedding_picks_rows_and_refuses_others)
{
    amp_module *layer = amp_nn_embedding(3, 2);
    amp_tensor *weight = amp_module_parameter(layer, "weight");
    assert_ok(amp_copy(amp_detach(weight), counting(AMP_DIMS(3, 2))));
    assert_values(amp_forward(layer, INTEGERS(2, 0, 2)), 4, 5, 0, 1, 4, 5);
    assert_fails_null(amp_embedding(INTEGERS(0, 3), weight), AMP_ERR_INDEX, "3 (at position 1)");
    assert_fails_null(amp_embedding(INTEGERS(-1), weight), AMP_ERR_INDEX, "index -1");
    assert_fails_null(amp_embedding(FLOATS(1), weight), AMP_ERR_DTYPE, "int64, not float32");
    assert_fails_null(amp_embedding(INTEGERS(0), FLOATS(1)), AMP_ERR_SHAPE, "[rows, width]");
    assert_fails_null(amp_nn_embedding(-1, 2), AMP_ERR_SHAPE, "negative");
}

TEST(embedding_sums_16_bit_gradients_in_float32)
{
    amp_tensor *weight = trainable(amp_zeros(AMP_DIMS(2, 1), AMP_BFLOAT16, "cpu"));
    amp_tensor *indices = amp_full(1, AMP_DIMS(1000), AMP_INT64, "cpu");
    assert_ok(amp_backward(amp_sum(amp_embedding(indices, weight))));
    assert_values(amp_get_grad(weight), 0, 1000);
}

static amp_tensor *table_grad(int64_t rows, amp_tensor *indices, amp_tensor *upstream,
                              int32_t threads)
{
    assert_ok(amp_set_num_threads(threads));
    amp_tensor *weight = trainable(counting(AMP_DIMS(rows, amp_tensor_shape(upstream)[1])));
    assert_ok(amp_backward(amp_sum(amp_mul(amp_embedding(indices, weight), upstream))));
    assert_ok(amp_set_num_threads(0));
    return amp_get_grad(weight);
}

TEST(embeddings_gradient_does_not_depend_on_the_threads)
{
    enum { ROWS = 7, WIDTH = 1100, COUNT = 200 };
    amp_tensor *draws = amp_mul(amp_rand(AMP_DIMS(COUNT), AMP_FLOAT32, "cpu"), amp_scalar(ROWS));
    amp_tensor *indices = amp_cast(draws, AMP_INT64);
    amp_tensor *upstream = amp_randn(AMP_DIMS(COUNT, WIDTH), AMP_FLOAT32, "cpu");
    assert_close(table_grad(ROWS, indices, upstream, 3), table_grad(ROWS, indices, upstream, 1), 0);

    /* Sums of these are exact in any order. */
    amp_tensor *whole =
        amp_cast(amp_cast(amp_mul(upstream, amp_scalar(10000)), AMP_INT64), AMP_FLOAT32);
    amp_tensor *one_hot = amp_cast(amp_eq(counting(AMP_DIMS(ROWS, 1)), indices), AMP_FLOAT32);
    assert_close(table_grad(ROWS, indices, whole, 3), amp_matmul(one_hot, whole), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(permute_names_each_dimension_once),
        SCOPED(a_transposed_copy_moves_every_bit),
        SCOPED(a_transposed_copy_converts_and_keeps_to_its_view),
        SCOPED(slice_takes_bounds_as_python_does),
        SCOPED(the_parts_of_a_split_cost_one_full_gradient),
        SCOPED(a_bad_split_gives_no_parts),
        SCOPED(any_number_of_tensors_concatenate),
        SCOPED(tensors_that_do_not_fit_are_not_concatenated),
        SCOPED(embedding_picks_rows_and_refuses_others),
        SCOPED(embedding_sums_16_bit_gradients_in_float32),
        SCOPED(embeddings_gradient_does_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
