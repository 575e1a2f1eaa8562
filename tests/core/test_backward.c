/* The backward engine, leaves and grad mode. */
#include "core/fixture.h"

static amp_status backward_with(amp_tensor *output, amp_tensor *gradient, bool retain_graph)
{
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.gradient = gradient;
    options.retain_graph = retain_graph;
    return amp_backward_with(output, &options);
}

#define assert_no_grad(tensor) assert_true(amp_is_none(amp_get_grad(tensor)))

DEVICE_TEST(gradients_add_up_over_paths_and_passes)
{
    amp_tensor *w = WEIGHTS(device, 2, 3), *constant = FLOATS(device, 10, 20);
    for (int pass = 1; pass <= 3; pass++) {
        amp_tensor *square = amp_mul(w, w);
        assert_ok(amp_backward(amp_sum(amp_add(amp_mul(square, w), amp_mul(square, constant)))));
        assert_values(amp_get_grad(w), pass * (12 + 40), pass * (27 + 120));
        assert_no_grad(square);
    }
    assert_no_grad(constant);
}

TEST(leaves_never_share_a_gradient_with_each_other_or_the_caller)
{
    amp_tensor *a = WEIGHTS("cpu", 1, 1), *b = WEIGHTS("cpu", 1, 1), *c = WEIGHTS("cpu", 1, 1);
    amp_tensor *seed = FLOATS("cpu", 5, 6);
    assert_ok(backward_with(amp_neg(amp_add(a, b)), seed, false));
    assert_ok(backward_with(c, seed, false));
    assert_ok(amp_fill(amp_get_grad(a), 0));
    assert_ok(amp_fill(amp_get_grad(c), 0));
    assert_values(amp_get_grad(b), -5, -6);
    assert_values(seed, 5, 6);
}

TEST(an_output_of_several_elements_needs_a_gradient_of_its_shape)
{
    amp_tensor *w = WEIGHTS("cpu", 1, 2);
    amp_tensor *y = amp_neg(w);
    assert_fails(amp_backward(y), AMP_ERR_SHAPE, "not one element");
    assert_fails(backward_with(y, FLOATS("cpu", 1), false), AMP_ERR_SHAPE, "gradient has shape");
    assert_fails(backward_with(y, NULL, false), AMP_ERR_ARGUMENT, "amp_none()");
    assert_ok(backward_with(y, vector("cpu", AMP_FLOAT64, VALUES(3, 4)), false));
    assert_dtype(amp_get_grad(w), AMP_FLOAT32);
    assert_values(amp_get_grad(w), -3, -4);
}

TEST(no_grad_regions_nest_and_record_nothing)
{
    amp_tensor *w = WEIGHTS("cpu", 1);
    assert_ok(amp_no_grad_begin());
    assert_ok(amp_no_grad_begin());
    amp_set_grad_enabled(true);
    amp_tensor *recorded = amp_neg(w);
    assert_ok(amp_no_grad_end());
    amp_tensor *plain = amp_neg(w);
    assert_true(amp_is_leaf(plain) && !amp_requires_grad(plain));
    assert_fails(amp_backward(plain), AMP_ERR_STATE, "no-grad");
    assert_ok(amp_backward(recorded));
    assert_false(amp_is_grad_enabled());
    assert_ok(amp_no_grad_end());
    assert_true(amp_is_grad_enabled());
    assert_fails(amp_no_grad_end(), AMP_ERR_STATE, "no such region");
}

TEST(detaching_or_freezing_stops_a_gradient)
{
    amp_tensor *w = WEIGHTS("cpu", 3), *frozen = WEIGHTS("cpu", 2);
    amp_tensor *y = amp_mul(amp_mul(w, amp_detach(w)), frozen);
    assert_ok(amp_set_requires_grad(frozen, false));
    assert_fails(amp_set_requires_grad(y, false), AMP_ERR_STATE, "no leaf");
    assert_ok(amp_backward(y));
    assert_values(amp_get_grad(w), 6);
    assert_no_grad(frozen);
}

TEST(a_gradient_that_is_set_must_fit)
{
    amp_tensor *w = WEIGHTS("cpu", 1, 2), *whole = vector("cpu", AMP_INT64, VALUES(1, 2));
    assert_fails(amp_set_grad(w, FLOATS("cpu", 1)), AMP_ERR_SHAPE, "shape");
    assert_fails(amp_set_grad(w, whole), AMP_ERR_DTYPE, "int64");
    assert_fails(amp_set_grad(w, FLOATS("cuda", 1, 2)), AMP_ERR_DEVICE, "cuda:0");
    assert_fails(amp_set_requires_grad(whole, true), AMP_ERR_DTYPE, "int64");
    assert_fails(amp_set_grad(whole, whole), AMP_ERR_DTYPE, "int64");

    assert_ok(amp_set_grad(w, amp_expand(FLOATS("cpu", 7), AMP_DIMS(2))));
    assert_ok(backward_with(w, FLOATS("cpu", 1, 2), false));
    assert_values(amp_get_grad(w), 8, 9);
    assert_ok(amp_set_grad(w, w)); /* must not make a cycle, which would leak */
}

TEST(data_that_is_set_is_shared_and_must_fit)
{
    amp_tensor *w = WEIGHTS("cpu", 1, 2), *before = amp_detach(w), *other = FLOATS("cpu", 3, 4);
    assert_fails(amp_set_data(w, FLOATS("cpu", 1)), AMP_ERR_SHAPE, "shape");
    assert_fails(amp_set_data(w, vector("cpu", AMP_INT64, VALUES(1, 2))), AMP_ERR_DTYPE, "int64");
    assert_fails(amp_set_data(amp_neg(w), FLOATS("cuda", 1, 2)), AMP_ERR_STATE, "leaf");

    assert_ok(amp_set_data(w, other));
    assert_ok(amp_add_inplace(other, before));
    assert_values(w, 4, 6);
    assert_values(before, 1, 2);

    assert_ok(backward_with(w, other, false));
    assert_ok(amp_set_data(w, amp_expand(FLOATS("cuda", 7), AMP_DIMS(2))));
    assert_ok(amp_sub_inplace(amp_detach(w), amp_get_grad(w)));
    assert_values(w, 3, 1);
}

TEST(a_saved_tensor_that_changed_stops_backward_before_it_starts)
{
    for (int way = 0; way < 3; way++) {
        amp_tensor *w = WEIGHTS("cpu", 1), *late = WEIGHTS("cpu", 1), *x = FLOATS("cpu", 2);
        amp_tensor *loss = amp_add(amp_mul(w, x), late);
        if (way == 0)
            assert_ok(amp_add_inplace(x, x));
        else if (way == 1)
            assert_ok(amp_fill(amp_narrow(x, 0, 0, 1), 5));
        else
            assert_non_null(amp_tensor_mutable_data(x));
        assert_fails(amp_backward(loss), AMP_ERR_STATE, "an input of mul");
        assert_no_grad(late);
    }
}

TEST(changing_what_backward_does_not_need_is_fine)
{
    amp_tensor *w = WEIGHTS("cpu", 1), *x = FLOATS("cpu", 2);
    amp_tensor *loss = amp_mul(w, x);
    assert_ok(amp_fill(amp_detach(w), 9));
    assert_non_null(amp_tensor_data(x));
    assert_ok(amp_backward(loss));
    assert_values(amp_get_grad(w), 2);
}

TEST(a_step_or_a_move_after_forward_stops_backward_before_it_starts)
{
    amp_module *holder = amp_nn_relu();
    amp_tensor *w = WEIGHTS("cpu", 1), *late = WEIGHTS("cpu", 1);
    assert_ok(amp_module_add_parameter(holder, "w", w));
    amp_tensor *loss = amp_add(amp_mul(w, w), late);
    assert_ok(amp_set_grad(w, FLOATS("cpu", 1)));
    assert_ok(amp_optimizer_step(amp_sgd(LIST(w), 1)));
    assert_fails(amp_backward(loss), AMP_ERR_STATE, "changed in place");

    loss = amp_add(amp_neg(w), late);
    assert_ok(amp_module_to(holder, "cuda", AMP_DTYPE_DEFAULT));
    assert_fails(amp_backward(loss), AMP_ERR_STATE, "moved or converted");
    assert_no_grad(late);
}

TEST(a_graph_serves_again_only_if_it_was_retained)
{
    amp_tensor *w = WEIGHTS("cpu", 3);
    amp_tensor *square = amp_mul(w, w);
    assert_ok(backward_with(square, amp_none(), true));
    assert_ok(amp_backward(square));
    assert_fails(amp_backward(amp_add(square, w)), AMP_ERR_STATE, "retain_graph");
    assert_values(amp_get_grad(w), 12);
}

TEST(gradients_cross_devices)
{
    amp_tensor *a = WEIGHTS("cuda:0", 2, 3), *b = WEIGHTS("xpu", 5, 7);
    amp_tensor *factor = trainable(amp_full(10, NULL, 0, AMP_FLOAT32, "cpu"));
    amp_tensor *product = amp_mul(amp_to_device(a, "cuda:1"), amp_to_device(b, "cuda:1"));
    assert_ok(amp_backward(amp_sum(amp_mul(product, factor))));
    assert_values(amp_get_grad(a), 50, 70);
    assert_values(amp_get_grad(b), 20, 30);
    assert_values(amp_get_grad(factor), 31);
    assert_string_equal(amp_tensor_device(amp_get_grad(a)), "cuda:0");
    assert_string_equal(amp_tensor_device(amp_get_grad(b)), "xpu:0");
    assert_string_equal(amp_tensor_device(amp_get_grad(factor)), "cpu");
}

/* Each layer saves one activation and gets one gradient of the same size, so memory stays level
 * only if the first is freed as the second is made. */
TEST(saved_tensors_are_freed_as_backward_goes)
{
    enum { LAYERS = 40, COUNT = 1000, BYTES = 4 * COUNT };
    amp_tensor *weights[LAYERS];
    for (int i = 0; i < LAYERS; i++)
        weights[i] = trainable(amp_full(1, AMP_DIMS(COUNT), AMP_FLOAT32, "cpu"));
    amp_scope forward = amp_scope_begin();
    amp_tensor *y = amp_full(1, AMP_DIMS(COUNT), AMP_FLOAT32, "cpu");
    for (int i = 0; i < LAYERS; i++)
        y = amp_mul(y, weights[i]);
    amp_tensor *loss = amp_scope_return(forward, amp_sum(y));

    int64_t before = memory_of("cpu").bytes_in_use;
    assert_ok(amp_memory_reset_peak("cpu"));
    assert_ok(amp_backward(loss));
    assert_in_range(memory_of("cpu").peak_bytes_in_use, before, before + 4 * BYTES);
    assert_int_equal(memory_of("cpu").bytes_in_use, before);
}

typedef struct long_chain {
    amp_tensor *start;
    bool backward;
    amp_status status;
} long_chain;

static void *run_long_chain(void *argument)
{
    long_chain *chain = argument;
    amp_tensor *y = amp_retain(chain->start);
    for (int i = 0; i < 1000001; i++) {
        amp_tensor *next = amp_neg(y);
        amp_release(y);
        y = next;
    }
    chain->status = chain->backward ? amp_backward(y) : amp_error_code();
    amp_release(y);
    return NULL;
}

TEST(a_million_ops_need_no_deep_stack)
{
    long_chain chain = {.start = WEIGHTS("cpu", 1)};
    run_on_thread(run_long_chain, &chain);
    assert_ok(chain.status);
    chain.backward = true;
    run_on_thread(run_long_chain, &chain);
    assert_ok(chain.status);
    assert_values(amp_get_grad(chain.start), -1);
}

TEST(each_node_runs_once_however_many_paths_lead_to_it)
{
    amp_tensor *w = WEIGHTS("cpu", 1), *y = w;
    for (int i = 0; i < 100; i++)
        y = amp_add(y, y);
    assert_ok(amp_backward(y));
    assert_values(amp_get_grad(w), 0x1p100);
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(gradients_add_up_over_paths_and_passes),
        SCOPED(leaves_never_share_a_gradient_with_each_other_or_the_caller),
        SCOPED(an_output_of_several_elements_needs_a_gradient_of_its_shape),
        SCOPED(no_grad_regions_nest_and_record_nothing),
        SCOPED(detaching_or_freezing_stops_a_gradient),
        SCOPED(a_gradient_that_is_set_must_fit),
        SCOPED(data_that_is_set_is_shared_and_must_fit),
        SCOPED(a_saved_tensor_that_changed_stops_backward_before_it_starts),
        SCOPED(changing_what_backward_does_not_need_is_fine),
        SCOPED(a_step_or_a_move_after_forward_stops_backward_before_it_starts),
        SCOPED(a_graph_serves_again_only_if_it_was_retained),
        SCOPED(gradients_cross_devices),
        SCOPED(saved_tensors_are_freed_as_backward_goes),
        SCOPED(a_million_ops_need_no_deep_stack),
        SCOPED(each_node_runs_once_however_many_paths_lead_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
