/* The usual loop on several ranks: mpirun -n 2 data_parallel. It also runs alone. */
#include <ampkit/ampkit.h>

#include <stdio.h>

enum { WIDTH = 64, HIDDEN = 256, BATCH = 100, STEPS = 60 };

static amp_module *make_model(void)
{
    amp_module *layers[3];
    layers[0] = amp_nn_linear(WIDTH, HIDDEN, true);
    layers[1] = amp_nn_relu();
    layers[2] = amp_nn_linear(HIDDEN, WIDTH, true);
    return amp_nn_sequential(layers, 3);
}

static void train(amp_comm *world)
{
    int32_t rank = amp_comm_rank(world), ranks = amp_comm_size(world);
    amp_module *net = make_model();
    amp_optimizer *optimizer = amp_adamw(amp_module_parameters(net), 3e-3);
    amp_scaler *scaler = amp_scaler_new("cpu", NULL);

    /* While the replica lives, backward averages the gradients over the ranks. */
    amp_replica_new(world, amp_module_get_state(net), NULL);

    /* All ranks draw the same batch, and each keeps a part of it. */
    int64_t first = (int64_t)BATCH * rank / ranks;
    int64_t samples = (int64_t)BATCH * (rank + 1) / ranks - first;
    amp_tensor *batch = amp_randn(AMP_DIMS(BATCH, WIDTH), AMP_FLOAT32, "cpu");
    amp_tensor *x = amp_narrow(batch, 0, first, samples);

    for (int i = 1; i <= STEPS; i++) {
        amp_scope step = amp_scope_begin();
        amp_autocast_begin("cpu", AMP_FLOAT16);
        amp_tensor *loss = amp_mse_loss(amp_forward(net, x), x);
        amp_autocast_end();
        amp_backward(amp_scaler_scale(scaler, loss));
        amp_scaler_step(scaler, optimizer);
        amp_scaler_update(scaler);
        amp_optimizer_zero_grad(optimizer);

        amp_tensor *whole_loss = amp_mul(amp_detach(loss), amp_scalar((double)samples / BATCH));
        amp_comm_all_reduce(world, whole_loss, AMP_COMM_SUM);
        double value = amp_item(whole_loss);
        if (amp_scope_end(step) != AMP_OK)
            return;
        if (rank == 0 && (i == 1 || i % 10 == 0))
            printf("step %2d  loss %.4f  on %d ranks\n", i, value, ranks);
    }
}

int main(void)
{
    amp_scope run = amp_scope_begin();
    amp_comm *world = amp_comm_world();
    if (world)
        train(world);
    if (amp_scope_end(run) != AMP_OK) {
        fprintf(stderr, "%s\n", amp_error_message());
        return 1; /* which ends the other ranks too */
    }
    return 0;
}
