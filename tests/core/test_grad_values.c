/* Gradients as values. test_descriptors.c checks each op's second derivative. */
#include "core/fixture.h"

static amp_backward_options asking(bool create_graph, bool allow_unused)
{
    amp_backward_options options;
    amp_backward_options_init(&options, sizeof options);
    options.create_graph = create_graph;
    options.allow_unused = allow_unused;
    return options;
}

DEVICE_TEST(gradients_come_back_and_no_leaf_changes)
{
    amp_tensor *a = WEIGHTS(device, 2), *b = WEIGHTS(device, 5), *middle = amp_mul(a, b);
    amp_list *grads = amp_grad(amp_mul(middle, middle), LIST(middle, a), NULL);
    assert_values(amp_list_tensor(grads, 0), 20);
    assert_values(amp_list_tensor(grads, 1), 100);
    assert_false(amp_requires_grad(amp_list_tensor(grads, 1)));
    assert_true(amp_is_none(amp_get_grad(a)) && amp_is_none(amp_get_grad(b)));
    assert_values(amp_list_tensor(amp_grad(a, LIST(a), NULL), 0), 1);
}

TEST(only_what_leads_to_an_input_is_run_or_freed)
{
    amp_tensor *a = WEIGHTS("cpu", 2), *middle = amp_mul(a, a);
    assert_values(amp_list_tensor(amp_grad(amp_relu(middle), LIST(middle), NULL), 0), 1);
    assert_ok(amp_backward(middle));
    assert_values(amp_get_grad(a), 4);
}

TEST(an_unused_input_is_an_error_unless_allowed)
{
    amp_tensor *a = WEIGHTS("cpu", 2);
    amp_list *inputs = amp_list_new();
    amp_list_append(inputs, "unused", WEIGHTS("cpu", 1));
    amp_list_append(inputs, "a", a);
    amp_tensor *y = amp_mul(a, a);
    assert_fails_null(amp_grad(y, inputs, NULL), AMP_ERR_STATE, "does not depend on input 0");
    assert_fails_null(amp_grad(y, LIST(FLOATS("cpu", 1)), NULL), AMP_ERR_STATE, "does not require");
    amp_backward_options options = asking(false, true);
    amp_list *grads = amp_grad(y, inputs, &options);
    assert_true(amp_is_none(amp_list_find_optional(grads, "unused")));
    assert_values(amp_list_find(grads, "a"), 4);
}

TEST(derivatives_go_to_any_order_through_autocasts_copies)
{
    amp_backward_options options = asking(true, false);
    amp_tensor *a = WEIGHTS("cpu", 3);
    assert_ok(amp_autocast_begin("cpu", AMP_BFLOAT16));
    amp_tensor *y = amp_mul(amp_matmul(a, a), a);
    assert_ok(amp_autocast_end());
    const double derivatives[] = {27, 18, 6};
    for (int32_t order = 0; order < LENGTH(derivatives); order++) {
        y = amp_list_tensor(amp_grad(y, LIST(a), &options), 0);
        assert_dtype(y, AMP_FLOAT32);
        assert_values(y, derivatives[order]);
    }
}

TEST(what_cannot_be_differentiated_again_says_so)
{
    amp_backward_options options = asking(true, false);
    amp_tensor *logits = WEIGHTS("cpu", 1, 2), *loss = amp_cross_entropy(logits, amp_scalar_int(0));
    assert_fails(amp_backward_with(loss, &options), AMP_ERR_UNSUPPORTED, "as values");
    amp_tensor *grad = amp_list_tensor(amp_grad(loss, LIST(logits), &options), 0);
    assert_fails(amp_backward(amp_sum(grad)), AMP_ERR_UNSUPPORTED,
                 "cross_entropy_backward has no derivative, so its op has no second");
}

int main(void)
{
    attach_test_devices();
    const struct CMUnitTest tests[] = {
        SCOPED_ON_EACH_DEVICE(gradients_come_back_and_no_leaf_changes),
        SCOPED(only_what_leads_to_an_input_is_run_or_freed),
        SCOPED(an_unused_input_is_an_error_unless_allowed),
        SCOPED(derivatives_go_to_any_order_through_autocasts_copies),
        SCOPED(what_cannot_be_differentiated_again_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
