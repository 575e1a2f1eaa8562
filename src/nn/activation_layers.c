/* The layers that only apply a function to each value. */
#include <ampkit/nn.h>
#include <ampkit/ops.h>

typedef struct activation {
    const char *name;
    amp_tensor *(*apply)(amp_tensor *x);
} activation;

static amp_tensor *activation_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)self;
    return ((const activation *)user_data)->apply(x);
}

static amp_module *new_activation(const activation *kind)
{
    return amp_module_new(&(amp_module_def){.size = sizeof(amp_module_def),
                                            .name = kind->name,
                                            .forward = activation_forward,
                                            .user_data = (void *)kind});
}

amp_module *amp_nn_relu(void)
{
    static const activation kind = {"relu", amp_relu};
    return new_activation(&kind);
}

amp_module *amp_nn_sigmoid(void)
{
    static const activation kind = {"sigmoid", amp_sigmoid};
    return new_activation(&kind);
}

amp_module *amp_nn_tanh(void)
{
    static const activation kind = {"tanh", amp_tanh};
    return new_activation(&kind);
}

amp_module *amp_nn_silu(void)
{
    static const activation kind = {"silu", amp_silu};
    return new_activation(&kind);
}

amp_module *amp_nn_gelu(void)
{
    static const activation kind = {"gelu", amp_gelu};
    return new_activation(&kind);
}

amp_module *amp_nn_gelu_tanh(void)
{
    static const activation kind = {"gelu_tanh", amp_gelu_tanh};
    return new_activation(&kind);
}
