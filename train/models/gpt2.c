/* GPT-2. Parameters have the names and shapes of transformers' GPT2Model, such as
 * "h.0.attn.c_attn.weight" [in, out]. */
#include "models/attention.h"
#include "models/config.h"
#include "models/linear.h"
#include "models/sequence.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NORM_EPS 1e-5

enum { MLP_WIDENING = 4 };

typedef struct gpt2_settings {
    double embedding_dropout, attention_dropout, residual_dropout, weight_std;
} gpt2_settings;

/* ---- Forward ---- */

static amp_tensor *attention_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                     void *user_data)
{
    const attention_settings *settings = user_data;
    int64_t heads = settings->heads;
    amp_scope scope = amp_scope_begin();
    amp_tensor *qkv[3];
    amp_tensor *fused = amp_reshape(run_child(self, "c_attn", x),
                                    AMP_DIMS(size_of(x, 0), size_of(x, 1), 3 * heads, -1));
    amp_split(fused, AMP_DIMS(heads, heads, heads), 2, qkv);
    for (int i = 0; i < 3; i++)
        qkv[i] = amp_transpose(qkv[i], 1, 2);
    amp_tensor *mixed = attend(self, settings, qkv[0], qkv[1], qkv[2], extras);
    return amp_scope_return(scope, run_child(self, "c_proj", mixed));
}

static amp_tensor *mlp_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                               void *user_data)
{
    (void)extras, (void)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *hidden = amp_gelu_tanh(run_child(self, "c_fc", x));
    return amp_scope_return(scope, run_child(self, "c_proj", hidden));
}

static amp_tensor *block_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                 void *user_data)
{
    double dropout = *(const double *)user_data;
    amp_scope scope = amp_scope_begin();
    amp_tensor *mixed = run_child_with(self, "attn", run_child(self, "ln_1", x), extras);
    x = amp_add(x, module_dropout(self, mixed, dropout));
    amp_tensor *update = run_child(self, "mlp", run_child(self, "ln_2", x));
    return amp_scope_return(scope, amp_add(x, module_dropout(self, update, dropout)));
}

static amp_tensor *position_embeddings(const amp_module *self, const amp_tensor *tokens,
                                       const amp_list *extras)
{
    amp_tensor *table = amp_module_parameter(self, "wpe.weight");
    amp_tensor *positions = amp_list_find_optional(extras, "positions");
    if (!amp_is_none(positions))
        return amp_embedding(positions, table);
    if (size_of(tokens, 1) > size_of(table, 0))
        return FAIL_NULL(AMP_ERR_SHAPE,
                         "%" PRId64 " tokens are more than the model's %" PRId64 " positions",
                         size_of(tokens, 1), size_of(table, 0));
    return amp_narrow(table, 0, 0, size_of(tokens, 1));
}

static amp_tensor *gpt2_forward(amp_module *self, amp_tensor *tokens, const amp_list *extras,
                                void *user_data)
{
    const gpt2_settings *s = user_data;
    amp_scope scope = amp_scope_begin();
    const amp_list *shared = attention_extras(tokens, extras, 0);
    amp_tensor *positions = position_embeddings(self, tokens, extras);
    amp_tensor *words = amp_embedding(tokens, amp_module_parameter(self, "wte.weight"));
    amp_tensor *x =
        module_dropout(self, amp_add(residual_stream(words), positions), s->embedding_dropout);
    x = run_child(self, "ln_f", run_child_with(self, "h", x, shared));
    return amp_scope_return(scope, run_child_with(self, "lm_head", x, extras));
}

/* ---- Building ---- */

/* PyTorch draws an embedding twice, first with a deviation of 1. A seed's weights depend on it. */
static amp_tensor *embedding_weight(const amp_config *config, const builder *b, int64_t rows)
{
    const gpt2_settings *s = config->settings;
    int64_t shape[] = {rows, config->info.width};
    amp_scope discarded = amp_scope_begin();
    normal_weight(b, shape, 2, 1);
    amp_scope_end(discarded);
    return normal_weight(b, shape, 2, s->weight_std);
}

static amp_module *new_projection(builder *b, int64_t inputs, int64_t outputs, double std)
{
    return transposed_linear_new(b, normal_weight(b, AMP_DIMS(inputs, outputs), std),
                                 constant_weight(b, outputs, 0));
}

/* Each starts smaller the more of them there are, so that their sum does not grow with depth. */
static amp_module *new_residual_projection(const amp_config *config, builder *b, int64_t inputs)
{
    const gpt2_settings *s = config->settings;
    return new_projection(b, inputs, config->info.width,
                          s->weight_std / sqrt(2 * (double)config->info.layers));
}

static amp_module *new_attention(const amp_config *config, builder *b, int64_t layer)
{
    const gpt2_settings *s = config->settings;
    int64_t width = config->info.width, heads = config->info.heads;
    attention_settings settings = {layer, heads, heads, width / heads,
                                   .dropout = s->attention_dropout};
    amp_module *attention = module_new("attention", attention_forward, &settings, sizeof settings);
    amp_module_add_child(attention, "c_attn", new_projection(b, width, 3 * width, s->weight_std));
    amp_module_add_child(attention, "c_proj", new_residual_projection(config, b, width));
    return attention;
}

static amp_module *new_mlp(const amp_config *config, builder *b)
{
    const gpt2_settings *s = config->settings;
    int64_t width = config->info.width, hidden = MLP_WIDENING * width;
    amp_module *mlp = module_new("mlp", mlp_forward, NULL, 0);
    amp_module_add_child(mlp, "c_fc", new_projection(b, width, hidden, s->weight_std));
    amp_module_add_child(mlp, "c_proj", new_residual_projection(config, b, hidden));
    return mlp;
}

static amp_module *new_block(const void *user_data, builder *b, int64_t layer)
{
    const amp_config *config = user_data;
    const gpt2_settings *s = config->settings;
    amp_module *block = module_new("block", block_forward, &s->residual_dropout, sizeof(double));
    amp_module_add_child(block, "ln_1", layer_norm_new(b, config->info.width, NORM_EPS));
    amp_module_add_child(block, "attn", new_attention(config, b, layer));
    amp_module_add_child(block, "ln_2", layer_norm_new(b, config->info.width, NORM_EPS));
    amp_module_add_child(block, "mlp", new_mlp(config, b));
    return block;
}

static amp_module *build(amp_config *config, builder *b)
{
    const amp_config_info *info = &config->info;
    amp_module *gpt = module_new("gpt", gpt2_forward, config->settings, sizeof(gpt2_settings));
    amp_tensor *words = embedding_weight(config, b, info->vocabulary);
    amp_module_add_child(gpt, "wte", embedding_new(words, -1));
    amp_module_add_child(gpt, "wpe",
                         embedding_new(embedding_weight(config, b, info->positions), -1));
    amp_module_add_child(gpt, "h", blocks_new(b, info->layers, new_block, config));
    amp_module_add_child(gpt, "ln_f", layer_norm_new(b, info->width, NORM_EPS));
    amp_module_add_child(gpt, "lm_head", head_new(words, true));
    return gpt;
}

/* ---- The configuration ---- */

/* Moves the sizes from transformers' common names to GPT-2's own, which other tools look for. */
static amp_status rename_sizes(json_t *json)
{
    static const char *const names[][2] = {{"max_position_embeddings", "n_positions"},
                                           {"num_hidden_layers", "n_layer"},
                                           {"hidden_size", "n_embd"},
                                           {"num_attention_heads", "n_head"}};
    for (int i = 0; i < COUNT_OF(names); i++) {
        int64_t size = 0;
        TRY(field_optional_size(json, names[i][0], &size));
        if (size > 0)
            TRY(field_set(json, names[i][1], json_integer(size)));
        json_object_del(json, names[i][0]);
    }
    return AMP_OK;
}

static amp_status read_sizes(amp_config *config)
{
    amp_config_info *info = &config->info;
    info->vocabulary = 50257;
    info->positions = 1024;
    info->width = 768;
    info->heads = 12;
    TRY(rename_sizes(config->json));
    TRY(config_read_layers(config, "n_layer", 12));
    TRY(field_size(config->json, "vocab_size", &info->vocabulary));
    TRY(field_size(config->json, "n_positions", &info->positions));
    TRY(field_size(config->json, "n_embd", &info->width));
    TRY(field_size(config->json, "n_head", &info->heads));
    if (info->width % info->heads != 0)
        return FAIL(AMP_ERR_FORMAT, "its %" PRId64 " heads do not divide its width of %" PRId64,
                    info->heads, info->width);
    return AMP_OK;
}

static amp_status check_function(const json_t *json, int64_t width)
{
    TRY(field_require(json, "activation_function",
                      json_pack("[sss]", "gelu_new", "gelu_fast", "gelu_pytorch_tanh")));
    TRY(field_require(json, "layer_norm_epsilon", json_pack("[f]", NORM_EPS)));
    TRY(field_require(json, "n_inner", json_pack("[In]", (json_int_t)width * MLP_WIDENING)));
    TRY(field_require(json, "scale_attn_weights", json_pack("[b]", true)));
    TRY(field_require_unset(json, "scale_attn_by_inverse_layer_idx"));
    TRY(field_require_unset(json, "add_cross_attention"));
    return field_require(json, "tie_word_embeddings", json_pack("[b]", true));
}

static amp_status count_parameters(amp_config *config)
{
    double width = (double)config->info.width, layers = (double)config->info.layers;
    double linear = layers * 12 * width * width;
    double ends = (double)(config->info.vocabulary + config->info.positions + 2) * width;
    config->info.saved_values_per_layer = 18 * config->info.width;
    return config_set_parameters(config, linear + layers * 13 * width + ends, linear,
                                 layers * 16 * width);
}

static amp_status read_config(amp_config *config)
{
    gpt2_settings *s = config->settings;
    *s = (gpt2_settings){0.1, 0.1, 0.1, .weight_std = 0.02};
    TRY(read_sizes(config));
    TRY(check_function(config->json, config->info.width));
    TRY(field_number(config->json, "embd_pdrop", 0, 1, &s->embedding_dropout));
    TRY(field_number(config->json, "attn_pdrop", 0, 1, &s->attention_dropout));
    TRY(field_number(config->json, "resid_pdrop", 0, 1, &s->residual_dropout));
    TRY(field_number(config->json, "initializer_range", 0, 1e6, &s->weight_std));
    return count_parameters(config);
}

/* Older files hold the causal masks. */
static const char *map_name(const amp_config *config, const char *name)
{
    (void)config;
    if (fnmatch("h.*.attn.bias", name, 0) == 0 || fnmatch("h.*.attn.masked_bias", name, 0) == 0)
        return NULL;
    return strcmp(name, "lm_head.weight") == 0 ? "wte.weight" : name;
}

const model_type gpt2_type = {.name = "gpt2",
                              .architecture = "GPT2LMHeadModel",
                              .prefix = "transformer.",
                              .settings_size = sizeof(gpt2_settings),
                              .read = read_config,
                              .build = build,
                              .map_name = map_name};
