/* The role that each matmul of a convolution, or of the fused loss, has on reaching a back end. */
#include "ops/values.h"

#include <ampkit/backend.h>

static amp_backend cpu;
static int64_t multiply_adds[AMP_MATMUL_GRAD_WEIGHT + 1];

static amp_status counted_matmul(amp_backend_device device, const amp_matmul_launch *launch)
{
    multiply_adds[launch->role] += launch->batch * launch->m * launch->n * launch->k;
    return cpu.matmul(device, launch);
}

static int attach_counter(void **state)
{
    (void)state;
    assert_ok(amp_backend_get("cpu", &cpu, sizeof cpu));
    amp_backend counter = cpu;
    counter.flags = AMP_BACKEND_HOST_MEMORY;
    counter.matmul = counted_matmul;
    counter.conv2d = counter.conv2d_filter_grad = NULL;
    counter.general_conv2d = counter.general_conv2d_filter_grad = NULL;
    return amp_backend_attach("cuda", &counter) != AMP_OK;
}

static amp_tensor *parameter(const int64_t *shape, int32_t ndim)
{
    return trainable(amp_randn(shape, ndim, AMP_FLOAT32, "cuda"));
}

static void assert_roles(amp_tensor *loss, int64_t forward, int64_t grad_input, int64_t grad_weight)
{
    assert_ok(amp_backward(loss));
    const int64_t expected[] = {forward, grad_input, grad_weight};
    for (int32_t role = 0; role < LENGTH(expected); role++) {
        assert_int_equal(multiply_adds[role], expected[role]);
        multiply_adds[role] = 0;
    }
}

TEST(a_convolution_names_its_three_matmuls)
{
    const int64_t taps_and_channels = 144; /* 3 x 3 taps, 2 channels in, 8 out */
    amp_tensor *y = amp_conv2d(parameter(AMP_DIMS(1, 2, 5, 5)), parameter(AMP_DIMS(8, 2, 3, 3)),
                               amp_none(), NULL);
    assert_roles(amp_sum(y), 9 * taps_and_channels, 25 * taps_and_channels, 9 * taps_and_channels);
}

TEST(the_fused_loss_names_its_three_matmuls)
{
    const int64_t rows = 5, width = 3, classes = 7, each = rows * width * classes;
    amp_tensor *loss = amp_linear_cross_entropy(
        parameter(AMP_DIMS(rows, width)), parameter(AMP_DIMS(classes, width)),
        parameter(&classes, 1), amp_zeros(&rows, 1, AMP_INT64, "cuda"), NULL);
    assert_roles(loss, each, each, each + rows * classes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(a_convolution_names_its_three_matmuls),
        SCOPED(the_fused_loss_names_its_three_matmuls),
    };
    return cmocka_run_group_tests(tests, attach_counter, NULL);
}
