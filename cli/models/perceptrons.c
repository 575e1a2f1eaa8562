#include "models/perceptrons.h"

#include "models/sequence.h"

#include <math.h>

static amp_module *make_perceptron(const run_settings *settings, const dataset *data)
{
    int64_t last = settings->layers - 1;
    amp_module *first = amp_nn_linear(data->features, last ? settings->width : data->outputs, true);
    /* The root of the depth balances the checkpoints against one segment's activations. */
    int64_t segment = 2 * (int64_t)ceil(sqrt((double)settings->layers));
    amp_module *network =
        sequence_new(2 * last + 1, settings->checkpoint_activations ? segment : 0);
    sequence_append(network, 0, first);
    for (int64_t i = 1; i <= last && amp_error_code() == AMP_OK; i++) {
        int64_t outputs = i < last ? settings->width : data->outputs;
        sequence_append(network, 2 * i - 1, amp_nn_relu());
        sequence_append(network, 2 * i, amp_nn_linear(settings->width, outputs, true));
    }
    return network;
}

amp_optimizer *optimizer_with_cosine_decay(const amp_list *parameters,
                                           amp_optimizer_options options, int64_t steps)
{
    amp_schedule schedule;
    amp_schedule_init(&schedule, sizeof schedule);
    schedule.total_steps = steps;
    amp_optimizer *optimizer = amp_optimizer_new(parameters, &options);
    amp_optimizer_set_schedule(optimizer, &schedule);
    return optimizer;
}

static amp_optimizer *optimizer_at_constant_rate(const amp_list *parameters,
                                                 amp_optimizer_options options, int64_t steps)
{
    (void)steps;
    return amp_optimizer_new(parameters, &options);
}

const model_def mlp_model = {
    .name = "mlp",
    .summary = "an image classifier: cross-entropy, AdamW with cosine decay",
    .defaults = {{[FLAG_DATA] = FASHION_MNIST_FOLDER,
                  [FLAG_EPOCHS] = "3",
                  [FLAG_BATCH_SIZE] = "256",
                  [FLAG_LR] = "1e-3",
                  [FLAG_LAYERS] = "3",
                  [FLAG_WIDTH] = "1024"}},
    .open_data = image_data_open,
    .make_network = make_perceptron,
    .make_optimizer = optimizer_with_cosine_decay,
    .loss = amp_cross_entropy,
};

const model_def recipe_model = {
    .name = "recipe",
    .summary = "large linear layers on random data, to time them: MSE, SGD",
    .defaults = {{[FLAG_OPTIMIZER] = "sgd",
                  [FLAG_STEPS] = "20",
                  [FLAG_BATCH_SIZE] = "512",
                  [FLAG_LR] = "1e-3",
                  [FLAG_LAYERS] = "3",
                  [FLAG_WIDTH] = "4096"}},
    .open_data = random_data_open,
    .make_network = make_perceptron,
    .make_optimizer = optimizer_at_constant_rate,
    .loss = amp_mse_loss,
};
