/* An op of your own that needs float32 (exp overflows float16 from 11.1), in a loop that also
 * accumulates gradients over two batches and clips them. */
#include <ampkit/ampkit.h>

#include <stdio.h>

enum { BATCHES = 2, STEPS = 60 };

static amp_status softplus_forward(amp_context *context, amp_tensor *const *x, int32_t count,
                                   void *data)
{
    (void)count, (void)data;
    amp_scope scope = amp_scope_begin();
    amp_context_save(context, x[0]);
    amp_context_return(context, amp_log(amp_add(amp_exp(x[0]), amp_scalar(1))));
    return amp_scope_end(scope);
}

static amp_status softplus_backward(amp_context *context, amp_tensor *const *grad, int32_t count,
                                    void *data)
{
    (void)count, (void)data;
    amp_scope scope = amp_scope_begin();
    amp_context_return(context, amp_mul(grad[0], amp_sigmoid(amp_context_saved(context, 0))));
    return amp_scope_end(scope);
}

static amp_tensor *softplus(amp_module *self, amp_tensor *x, void *data)
{
    (void)self, (void)data;
    amp_scope scope = amp_scope_begin();
    amp_function function;
    amp_function_init(&function, sizeof function);
    function.name = "softplus32";
    function.forward = softplus_forward;
    function.backward = softplus_backward;
    amp_custom_fwd(&function, "cpu", AMP_FLOAT32);
    amp_custom_bwd(&function, "cpu");
    return amp_scope_return(scope, amp_list_tensor(amp_apply(&function, &x, 1), 0));
}

static amp_module *make_model(void)
{
    amp_module_def activation;
    amp_module_def_init(&activation, sizeof activation);
    activation.forward = softplus;
    amp_module *layers[3];
    layers[0] = amp_nn_linear(32, 128, true);
    layers[1] = amp_module_new(&activation);
    layers[2] = amp_nn_linear(128, 8, true);
    return amp_nn_sequential(layers, 3);
}

/* Adds one batch's scaled gradients, and returns its share of the loss. */
static double accumulate(amp_module *net, amp_scaler *scaler, amp_tensor *x, amp_tensor *y)
{
    amp_autocast_begin("cpu", AMP_FLOAT16);
    amp_tensor *loss = amp_div(amp_mse_loss(amp_forward(net, x), y), amp_scalar(BATCHES));
    amp_autocast_end();
    amp_backward(amp_scaler_scale(scaler, loss));
    return amp_item(loss);
}

int main(void)
{
    amp_scope run = amp_scope_begin();
    amp_module *net = make_model();
    amp_list *parameters = amp_module_parameters(net);
    amp_optimizer *optimizer = amp_adamw(parameters, 3e-3);
    amp_scaler *scaler = amp_scaler_new("cpu", NULL);
    amp_tensor *x =
        amp_mul(amp_randn(AMP_DIMS(BATCHES, 32, 32), AMP_FLOAT32, "cpu"), amp_scalar(8));
    amp_tensor *y = amp_randn(AMP_DIMS(BATCHES, 32, 8), AMP_FLOAT32, "cpu");

    for (int i = 0; i < STEPS; i++) {
        amp_scope step = amp_scope_begin();
        double loss = 0;
        for (int batch = 0; batch < BATCHES; batch++)
            loss += accumulate(net, scaler, amp_narrow(x, 0, batch, 1), amp_narrow(y, 0, batch, 1));
        amp_scaler_unscale(scaler, optimizer);
        amp_clip_grad_norm(parameters, 1);
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        amp_optimizer_zero_grad(optimizer);
        if (amp_scope_end(step) == AMP_OK && i % 10 == 0)
            printf("step %2d  loss %.4f\n", i, loss);
    }
    if (amp_scope_end(run) != AMP_OK) {
        fprintf(stderr, "%s\n", amp_error_message());
        return 1;
    }
    return 0;
}
