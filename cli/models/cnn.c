#include "models/cnn.h"

#include "models/perceptrons.h"
#include "models/sequence.h"
#include "names.h"

enum { KERNEL = 3, POOL = 2, SHRINKAGE = POOL * POOL, STAGE_LAYERS = 3 };
enum { FIRST_CHANNELS = 32, SECOND_CHANNELS = 64, HIDDEN_FEATURES = 128 };

static dataset *open_images(const run_settings *settings)
{
    return image_grid_open(settings, SHRINKAGE);
}

static amp_module *convolution(int64_t in_channels, int64_t out_channels)
{
    amp_conv2d_options options;
    amp_conv2d_options_init(&options, sizeof options);
    options.same_padding = true;
    return amp_nn_conv2d(in_channels, out_channels, KERNEL, KERNEL, true, &options);
}

static amp_module *make_cnn(const run_settings *settings, const dataset *data)
{
    int64_t features = SECOND_CHANNELS * (data->rows / SHRINKAGE) * (data->cols / SHRINKAGE);
    /* One by one, since an initialiser list would draw their weights in no fixed order. */
    amp_module *first = convolution(data->channels, FIRST_CHANNELS);
    amp_module *second = convolution(FIRST_CHANNELS, SECOND_CHANNELS);
    amp_module *hidden = amp_nn_linear(features, HIDDEN_FEATURES, true);
    amp_module *last = amp_nn_linear(HIDDEN_FEATURES, data->outputs, true);
    amp_module *relu = amp_nn_relu(), *pool = amp_nn_max_pool2d(POOL, POOL, NULL);
    amp_module *flatten = amp_nn_flatten();
    amp_module *layers[] = {first, relu, pool, second, relu, pool, flatten, hidden, relu, last};
    amp_module *network =
        sequence_new(COUNT_OF(layers), settings->checkpoint_activations ? STAGE_LAYERS : 0);
    for (int i = 0; i < COUNT_OF(layers); i++)
        sequence_append(network, i, layers[i]);
    return network;
}

const model_def cnn_model = {
    .name = "cnn",
    .summary = "a convolutional image classifier, trained as mlp is",
    .defaults = {{[FLAG_DATA] = FASHION_MNIST_FOLDER,
                  [FLAG_EPOCHS] = "3",
                  [FLAG_BATCH_SIZE] = "128",
                  [FLAG_LR] = "1e-3"}},
    .open_data = open_images,
    .make_network = make_cnn,
    .make_optimizer = optimizer_with_cosine_decay,
    .loss = amp_cross_entropy,
};
