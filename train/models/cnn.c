/* An image classifier: two stages of convolution and pooling, then two linear layers. */
#include "models/config.h"
#include "models/linear.h"
#include "models/sequence.h"

#include <math.h>

enum { KERNEL = 3, POOL = 2, SHRINKAGE = POOL * POOL, STAGE_LAYERS = 3 };
enum { FIRST_CHANNELS = 32, SECOND_CHANNELS = 64, HIDDEN_FEATURES = 128 };

typedef struct cnn_settings {
    int64_t channels, pooled_pixels;
} cnn_settings;

static amp_tensor *conv_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                void *options)
{
    (void)extras;
    return amp_conv2d(x, amp_module_parameter(self, "weight"), amp_module_parameter(self, "bias"),
                      options);
}

/* amp_nn_conv2d() would draw random numbers even for weights that are to be loaded. */
static amp_module *new_conv(const builder *b, int64_t inputs, int64_t outputs)
{
    amp_conv2d_options options;
    amp_conv2d_options_init(&options, sizeof options);
    options.same_padding = true;
    double bound = 1 / sqrt((double)(inputs * KERNEL * KERNEL));
    amp_module *conv = module_new("conv2d", conv_forward, &options, sizeof options);
    amp_module_add_parameter(conv, "weight",
                             uniform_weight(b, AMP_DIMS(outputs, inputs, KERNEL, KERNEL), bound));
    amp_module_add_parameter(conv, "bias", uniform_weight(b, AMP_DIMS(outputs), bound));
    return conv;
}

static amp_module *build(amp_config *config, builder *b)
{
    const cnn_settings *s = config->settings;
    /* One by one, since an initialiser list would draw their weights in no fixed order. */
    amp_module *first = new_conv(b, s->channels, FIRST_CHANNELS);
    amp_module *second = new_conv(b, FIRST_CHANNELS, SECOND_CHANNELS);
    amp_module *hidden = default_linear_new(b, SECOND_CHANNELS * s->pooled_pixels, HIDDEN_FEATURES);
    amp_module *last = default_linear_new(b, HIDDEN_FEATURES, config->info.outputs);
    amp_module *relu = amp_nn_relu(), *pool = amp_nn_max_pool2d(POOL, POOL, NULL);
    amp_module *flatten = amp_nn_flatten();
    amp_module *layers[] = {first, relu, pool, second, relu, pool, flatten, hidden, relu, last};
    amp_module *cnn = sequence_new(b, COUNT_OF(layers), STAGE_LAYERS);
    for (int i = 0; i < COUNT_OF(layers); i++)
        sequence_append(cnn, i, layers[i]);
    return cnn;
}

static amp_status read_image_size(const json_t *json, int64_t sides[2])
{
    const json_t *size = json_object_get(json, "image_size");
    for (size_t i = 0; i < 2; i++) {
        sides[i] = json_integer_value(json_array_size(size) == 2 ? json_array_get(size, i) : size);
        if (sides[i] < SHRINKAGE || sides[i] > INT32_MAX)
            return FAIL(AMP_ERR_FORMAT, "\"image_size\" must be [rows, cols], each from %d to %d",
                        SHRINKAGE, INT32_MAX);
    }
    return AMP_OK;
}

static amp_status read_config(amp_config *config)
{
    cnn_settings *s = config->settings;
    amp_config_info *info = &config->info;
    int64_t sides[2] = {0};
    info->task = AMP_TASK_CLASSIFICATION;
    TRY(field_size(config->json, "num_channels", &s->channels));
    TRY(field_size(config->json, "num_labels", &info->outputs));
    TRY(read_image_size(config->json, sides));
    s->pooled_pixels = (sides[0] / SHRINKAGE) * (sides[1] / SHRINKAGE);
    double parameters = ((double)s->channels * KERNEL * KERNEL + 1) * FIRST_CHANNELS +
                        (FIRST_CHANNELS * KERNEL * KERNEL + 1) * SECOND_CHANNELS +
                        ((double)s->pooled_pixels * SECOND_CHANNELS + 1) * HIDDEN_FEATURES +
                        (HIDDEN_FEATURES + 1) * (double)info->outputs;
    TRY(config_set_parameters(config, parameters, 0, 0));
    int64_t pixels = sides[0] * sides[1];
    if (__builtin_mul_overflow(s->channels, pixels, &info->features))
        return FAIL(AMP_ERR_SHAPE, "its images have more values than any memory can hold");
    info->saved_values_per_layer = 2 * pixels * FIRST_CHANNELS; /* of all its layers together */
    return AMP_OK;
}

const model_type cnn_type = {.name = "cnn",
                             .prefix = "",
                             .settings_size = sizeof(cnn_settings),
                             .read = read_config,
                             .build = build};
