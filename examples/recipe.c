/* The same training loop with and without mixed precision.
 *
 *     recipe          trains in float16, with autocast and a gradient scaler
 *     recipe --fp32   switches both off; nothing else changes
 */
#include <ampkit/ampkit.h>

#include <stdio.h>
#include <string.h>

enum { WIDTH = 512, BATCH = 256, STEPS = 50 };

static amp_module *make_model(void)
{
    amp_module *layers[5];
    layers[0] = amp_nn_linear(WIDTH, WIDTH, true);
    layers[1] = amp_nn_relu();
    layers[2] = amp_nn_linear(WIDTH, WIDTH, true);
    layers[3] = amp_nn_relu();
    layers[4] = amp_nn_linear(WIDTH, WIDTH, true);
    return amp_nn_sequential(layers, 5);
}

static void train(bool use_amp)
{
    amp_module *net = make_model();
    amp_optimizer *optimizer = amp_adamw(amp_module_parameters(net), 1e-3);
    amp_tensor *x = amp_randn(AMP_DIMS(BATCH, WIDTH), AMP_FLOAT32, "cpu");
    amp_tensor *y = amp_randn(AMP_DIMS(BATCH, WIDTH), AMP_FLOAT32, "cpu");

    amp_autocast_options autocast;
    amp_autocast_options_init(&autocast, sizeof autocast);
    autocast.dtype = AMP_FLOAT16;
    autocast.enabled = use_amp;

    amp_scaler_options scaling;
    amp_scaler_options_init(&scaling, sizeof scaling);
    scaling.enabled = use_amp;
    amp_scaler *scaler = amp_scaler_new("cpu", &scaling);

    for (int i = 1; i <= STEPS; i++) {
        amp_scope step = amp_scope_begin();

        amp_autocast_begin_with("cpu", &autocast);
        amp_tensor *loss = amp_mse_loss(amp_forward(net, x), y);
        amp_autocast_end();

        amp_backward(amp_scaler_scale(scaler, loss));
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        amp_optimizer_zero_grad(optimizer);

        double value = amp_item(loss);
        if (amp_scope_end(step) != AMP_OK)
            return;
        if (i == 1 || i % 10 == 0)
            printf("step %2d  loss %.4f  scale %g\n", i, value, amp_scaler_get_scale(scaler));
    }
}

int main(int argc, char **argv)
{
    bool fp32 = argc == 2 && strcmp(argv[1], "--fp32") == 0;
    if (argc > 1 && !fp32) {
        fprintf(stderr, "usage: %s [--fp32]\n", argv[0]);
        return 2;
    }

    /* This scope owns all that train() makes, and remembers its first error. */
    amp_scope run = amp_scope_begin();
    amp_manual_seed(1);
    train(!fp32);
    if (amp_scope_end(run) != AMP_OK) {
        fprintf(stderr, "%s\n", amp_error_message());
        return 1;
    }
    return 0;
}
