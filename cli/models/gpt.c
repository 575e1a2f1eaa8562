#include "models/gpt.h"

#include "failure.h"
#include "models/sequence.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define WEIGHT_STD 0.02

enum { MAX_WARMUP_STEPS = 100 };

static amp_tensor *run_child(const amp_module *self, const char *name, amp_tensor *x)
{
    return amp_forward(amp_module_child(self, name), x);
}

/* 0 after a failure, which then sticks anyway. */
static int64_t size_of(const amp_tensor *x, int32_t dim)
{
    return amp_tensor_ndim(x) > dim ? amp_tensor_shape(x)[dim] : 0;
}

/* ---- Forward ---- */

/* GPT-2 stores its weights transposed. */
static amp_tensor *projection_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *weight = amp_transpose(amp_module_parameter(self, "weight"), 0, 1);
    return amp_scope_return(scope,
                            amp_module_linear(self, x, weight, amp_module_parameter(self, "bias")));
}

/* Its weight is the embedding's, which the model owns. */
static amp_tensor *head_forward(amp_module *self, amp_tensor *x, void *embedding)
{
    amp_tensor *words = amp_module_parameter(*(amp_module **)embedding, "weight");
    return amp_module_linear(self, x, words, amp_none());
}

static amp_tensor *attention_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    int64_t heads = *(const int64_t *)user_data;
    int64_t windows = size_of(x, 0), length = size_of(x, 1);
    amp_attention_options options;
    amp_attention_options_init(&options, sizeof options);
    options.causal = true;

    amp_scope scope = amp_scope_begin();
    amp_tensor *qkv[3];
    amp_tensor *fused =
        amp_reshape(run_child(self, "c_attn", x), AMP_DIMS(windows, length, 3 * heads, -1));
    amp_split(fused, AMP_DIMS(heads, heads, heads), 2, qkv);
    for (int i = 0; i < 3; i++)
        qkv[i] = amp_transpose(qkv[i], 1, 2);
    amp_tensor *mixed = amp_scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], &options);
    amp_tensor *joined = amp_reshape(amp_transpose(mixed, 1, 2), AMP_DIMS(windows, length, -1));
    return amp_scope_return(scope, run_child(self, "c_proj", joined));
}

static amp_tensor *mlp_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *hidden = amp_gelu_tanh(run_child(self, "c_fc", x));
    return amp_scope_return(scope, run_child(self, "c_proj", hidden));
}

static amp_tensor *block_forward(amp_module *self, amp_tensor *x, void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    x = amp_add(x, run_child(self, "attn", run_child(self, "ln_1", x)));
    x = amp_add(x, run_child(self, "mlp", run_child(self, "ln_2", x)));
    return amp_scope_return(scope, x);
}

static amp_tensor *gpt_forward(amp_module *self, amp_tensor *tokens, void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *words = amp_module_parameter(self, "wte.weight");
    amp_tensor *positions =
        amp_narrow(amp_module_parameter(self, "wpe.weight"), 0, 0, size_of(tokens, 1));
    amp_tensor *x = amp_add(amp_embedding(tokens, words), positions);
    x = run_child(self, "ln_f", run_child(self, "h", x));
    return amp_scope_return(scope, run_child(self, "lm_head", x));
}

/* ---- Building ---- */

static amp_module *new_embedding(int64_t rows, int64_t width)
{
    amp_module *embedding = amp_nn_embedding(rows, width);
    amp_fill_normal(amp_detach(amp_module_parameter(embedding, "weight")), 0, WEIGHT_STD,
                    amp_default_generator());
    return embedding;
}

static amp_module *new_projection(int64_t inputs, int64_t outputs, double std)
{
    amp_module *projection = custom_module("projection", projection_forward, NULL);
    amp_module_mark_linear(projection);
    amp_tensor *weight = amp_empty(AMP_DIMS(inputs, outputs), AMP_FLOAT32, "cpu");
    amp_fill_normal(weight, 0, std, amp_default_generator());
    amp_module_add_parameter(projection, "weight", weight);
    amp_module_add_parameter(projection, "bias", amp_zeros(&outputs, 1, AMP_FLOAT32, "cpu"));
    return projection;
}

/* Each starts smaller the more of them there are, so that their sum does not grow with depth. */
static amp_module *new_residual_projection(const gpt_config *config, int64_t inputs)
{
    return new_projection(inputs, config->width, WEIGHT_STD / sqrt(2 * (double)config->layers));
}

static amp_module *new_norm(const gpt_config *config)
{
    return amp_nn_layer_norm(&config->width, 1, GPT_NORM_EPS, true);
}

static amp_module *new_attention(const gpt_config *config)
{
    int64_t *heads = copy_of(&config->heads, sizeof *heads), width = config->width;
    if (!heads)
        return NULL;
    amp_module *attention = custom_module("attention", attention_forward, heads);
    amp_module_add_child(attention, "c_attn", new_projection(width, 3 * width, WEIGHT_STD));
    amp_module_add_child(attention, "c_proj", new_residual_projection(config, width));
    return attention;
}

static amp_module *new_mlp(const gpt_config *config)
{
    int64_t hidden = GPT_MLP_WIDENING * config->width;
    amp_module *mlp = custom_module("mlp", mlp_forward, NULL);
    amp_module_add_child(mlp, "c_fc", new_projection(config->width, hidden, WEIGHT_STD));
    amp_module_add_child(mlp, "c_proj", new_residual_projection(config, hidden));
    return mlp;
}

static amp_module *new_block(const gpt_config *config)
{
    amp_module *block = custom_module("block", block_forward, NULL);
    amp_module_add_child(block, "ln_1", new_norm(config));
    amp_module_add_child(block, "attn", new_attention(config));
    amp_module_add_child(block, "ln_2", new_norm(config));
    amp_module_add_child(block, "mlp", new_mlp(config));
    return block;
}

static amp_module *new_head(amp_module *embedding)
{
    void *tied = copy_of((const void *)&embedding, sizeof(amp_module *));
    if (!tied)
        return NULL;
    amp_module *head = custom_module("head", head_forward, tied);
    amp_module_mark_linear(head);
    return head;
}

amp_module *gpt_new(const gpt_config *config)
{
    amp_scope scope = amp_scope_begin();
    amp_module *gpt = custom_module("gpt", gpt_forward, NULL);
    amp_module *blocks = sequence_new(config->layers, config->checkpoint_blocks ? 1 : 0);
    amp_module *words = new_embedding(config->vocabulary, config->width);
    amp_module_add_child(gpt, "wte", words);
    amp_module_add_child(gpt, "wpe", new_embedding(config->positions, config->width));
    for (int64_t i = 0; i < config->layers && amp_error_code() == AMP_OK; i++)
        sequence_append(blocks, i, new_block(config));
    amp_module_add_child(gpt, "h", blocks);
    amp_module_add_child(gpt, "ln_f", new_norm(config));
    amp_module_add_child(gpt, "lm_head", new_head(words));
    return amp_scope_return(scope, gpt);
}

/* ---- Training ---- */

static amp_module *make_network(const run_settings *settings, const dataset *data)
{
    return gpt_new(&(gpt_config){.vocabulary = data->outputs,
                                 .positions = settings->positions,
                                 .layers = settings->layers,
                                 .width = settings->width,
                                 .heads = settings->heads,
                                 .checkpoint_blocks = settings->checkpoint_activations});
}

static amp_optimizer *make_optimizer(const amp_list *parameters, amp_optimizer_options options,
                                     int64_t steps)
{
    amp_schedule schedule;
    amp_schedule_init(&schedule, sizeof schedule);
    schedule.warmup_steps = steps / 10 < MAX_WARMUP_STEPS ? steps / 10 : MAX_WARMUP_STEPS;
    schedule.total_steps = steps;
    schedule.final_factor = 0.1;
    options.beta2 = 0.95; /* or the first steps' large gradients would hold it back for long */
    amp_optimizer *optimizer = amp_optimizer_new(parameters, &options);
    amp_optimizer_set_schedule(optimizer, &schedule);
    return optimizer;
}

static amp_tensor *next_token_loss(amp_tensor *logits, amp_tensor *targets)
{
    return amp_cross_entropy(amp_reshape(logits, AMP_DIMS(-1, size_of(logits, 2))),
                             amp_reshape(targets, AMP_DIMS(-1)));
}

/* GPT2LMHeadModel puts a prefix on GPT2Model's names, and older files hold the causal masks. */
static const char *own_name(const char *name)
{
    static const char prefix[] = "transformer.";
    name += strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    if (fnmatch("h.*.attn.bias", name, 0) == 0 || fnmatch("h.*.attn.masked_bias", name, 0) == 0)
        return NULL;
    return strcmp(name, "lm_head.weight") == 0 ? "wte.weight" : name;
}

const model_def gpt_model = {
    .name = "gpt",
    .summary = "GPT-2's architecture, on a text's bytes or a token file: AdamW",
    .defaults = {{[FLAG_DATA] = "/usr/share/common-licenses/GPL-3",
                  [FLAG_DATA_FORMAT] = "text",
                  [FLAG_STEPS] = "300",
                  [FLAG_EPOCHS] = "20",
                  [FLAG_BATCH_SIZE] = "8",
                  [FLAG_LR] = "6e-4",
                  [FLAG_LAYERS] = "6",
                  [FLAG_WIDTH] = "384",
                  [FLAG_HEADS] = "6",
                  [FLAG_CONTEXT] = "256",
                  [FLAG_POSITIONS] = AUTOMATIC,
                  [FLAG_VOCABULARY] = AUTOMATIC}},
    .open_data = text_data_open,
    .make_network = make_network,
    .make_optimizer = make_optimizer,
    .loss = next_token_loss,
    .own_name = own_name,
};
