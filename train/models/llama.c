/* Llama, and the families that differ from it in settings alone. Parameters have the names of
 * transformers' LlamaModel, such as "layers.0.self_attn.q_proj.weight". */
#include "models/attention.h"
#include "models/config.h"
#include "models/linear.h"
#include "models/rope.h"
#include "models/sequence.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

typedef struct llama_settings {
    int64_t intermediate, kv_heads, head_dim;
    int64_t padding;                     /* the token whose embedding is not trained, or -1 */
    int64_t window, first_sliding_layer; /* a window of 0 is none */
    const json_t *layer_types;           /* if not NULL, it says which layers slide */
    double norm_eps, weight_std, attention_dropout;
    bool qkv_bias, output_bias, mlp_bias, qk_norm, tied;
    rope_table rope;
} llama_settings;

/* transformers' defaults for absent keys, and what else sets a family apart. */
typedef struct family {
    int64_t vocabulary, intermediate, positions;
    int64_t kv_heads, head_dim; /* 0 to follow the heads */
    amp_status (*read_own_keys)(const json_t *json, llama_settings *settings);
} family;

/* ---- Forward ---- */

typedef struct llama_attention {
    attention_settings settings;
    bool qk_norm;
} llama_attention;

/* To [rows, heads, length, head_dim]. `norm` may be NULL. */
static amp_tensor *project_heads(const amp_module *self, const char *projection, const char *norm,
                                 amp_tensor *x, int64_t head_dim)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *heads = amp_reshape(run_child(self, projection, x),
                                    AMP_DIMS(size_of(x, 0), size_of(x, 1), -1, head_dim));
    return amp_scope_return(scope,
                            amp_transpose(norm ? run_child(self, norm, heads) : heads, 1, 2));
}

static amp_tensor *attention_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                     void *user_data)
{
    const llama_attention *own = user_data;
    int64_t head_dim = own->settings.head_dim;
    amp_scope scope = amp_scope_begin();
    x = shared_linear_input(x);
    amp_tensor *q = project_heads(self, "q_proj", own->qk_norm ? "q_norm" : NULL, x, head_dim);
    amp_tensor *k = project_heads(self, "k_proj", own->qk_norm ? "k_norm" : NULL, x, head_dim);
    amp_tensor *v = project_heads(self, "v_proj", NULL, x, head_dim);
    q = rope_apply(q, extras);
    k = rope_apply(k, extras);
    amp_tensor *mixed = attend(self, &own->settings, q, k, v, extras);
    return amp_scope_return(scope, run_child(self, "o_proj", mixed));
}

static amp_tensor *mlp_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                               void *user_data)
{
    (void)extras, (void)user_data;
    amp_scope scope = amp_scope_begin();
    x = shared_linear_input(x);
    amp_tensor *gate = run_child(self, "gate_proj", x);
    amp_tensor *hidden = amp_swiglu(gate, run_child(self, "up_proj", x));
    return amp_scope_return(scope, run_child(self, "down_proj", hidden));
}

static amp_tensor *block_forward(amp_module *self, amp_tensor *x, const amp_list *extras,
                                 void *user_data)
{
    (void)user_data;
    amp_scope scope = amp_scope_begin();
    x = amp_add(x,
                run_child_with(self, "self_attn", run_child(self, "input_layernorm", x), extras));
    x = amp_add(x, run_child(self, "mlp", run_child(self, "post_attention_layernorm", x)));
    return amp_scope_return(scope, x);
}

static amp_tensor *llama_forward(amp_module *self, amp_tensor *tokens, const amp_list *extras,
                                 void *config)
{
    const llama_settings *s = ((const amp_config *)config)->settings;
    amp_scope scope = amp_scope_begin();
    amp_list *shared = attention_extras(tokens, extras, s->window);
    rope_add_extras(&s->rope, token_positions(tokens, extras), shared);
    amp_tensor *x = residual_stream(run_child(self, "embed_tokens", tokens));
    x = run_child(self, "norm", run_child_with(self, "layers", x, shared));
    return amp_scope_return(scope, run_child_with(self, "lm_head", x, extras));
}

/* ---- Building ---- */

static amp_module *new_projection(const llama_settings *s, builder *b, int64_t inputs,
                                  int64_t outputs, bool bias)
{
    return linear_new(b, normal_weight(b, AMP_DIMS(outputs, inputs), s->weight_std),
                      bias ? constant_weight(b, outputs, 0) : amp_none());
}

static bool is_type(const json_t *layer_type, const char *name)
{
    return json_is_string(layer_type) && strcmp(json_string_value(layer_type), name) == 0;
}

static bool is_sliding(const llama_settings *s, int64_t layer)
{
    if (s->layer_types)
        return is_type(json_array_get(s->layer_types, (size_t)layer), "sliding_attention");
    return s->window > 0 && layer >= s->first_sliding_layer;
}

static amp_module *new_attention(const amp_config *config, builder *b, int64_t layer)
{
    const llama_settings *s = config->settings;
    int64_t width = config->info.width, heads = config->info.heads;
    int64_t q_width = heads * s->head_dim, kv_width = s->kv_heads * s->head_dim;
    llama_attention own = {{layer, heads, s->kv_heads, s->head_dim, s->attention_dropout,
                            is_sliding(s, layer) ? s->window : 0},
                           s->qk_norm};
    amp_module *attention = module_new("attention", attention_forward, &own, sizeof own);
    amp_module_add_child(attention, "q_proj", new_projection(s, b, width, q_width, s->qkv_bias));
    amp_module_add_child(attention, "k_proj", new_projection(s, b, width, kv_width, s->qkv_bias));
    amp_module_add_child(attention, "v_proj", new_projection(s, b, width, kv_width, s->qkv_bias));
    amp_module_add_child(attention, "o_proj", new_projection(s, b, q_width, width, s->output_bias));
    if (s->qk_norm) {
        amp_module_add_child(attention, "q_norm", rms_norm_new(b, s->head_dim, s->norm_eps));
        amp_module_add_child(attention, "k_norm", rms_norm_new(b, s->head_dim, s->norm_eps));
    }
    return attention;
}

static amp_module *new_mlp(const llama_settings *s, builder *b, int64_t width)
{
    int64_t hidden = s->intermediate;
    amp_module *mlp = module_new("mlp", mlp_forward, NULL, 0);
    amp_module_add_child(mlp, "gate_proj", new_projection(s, b, width, hidden, s->mlp_bias));
    amp_module_add_child(mlp, "up_proj", new_projection(s, b, width, hidden, s->mlp_bias));
    amp_module_add_child(mlp, "down_proj", new_projection(s, b, hidden, width, s->mlp_bias));
    return mlp;
}

static amp_module *new_block(const void *user_data, builder *b, int64_t layer)
{
    const amp_config *config = user_data;
    const llama_settings *s = config->settings;
    int64_t width = config->info.width;
    amp_module *block = module_new("block", block_forward, NULL, 0);
    amp_module_add_child(block, "self_attn", new_attention(config, b, layer));
    amp_module_add_child(block, "mlp", new_mlp(s, b, width));
    amp_module_add_child(block, "input_layernorm", rms_norm_new(b, width, s->norm_eps));
    amp_module_add_child(block, "post_attention_layernorm", rms_norm_new(b, width, s->norm_eps));
    return block;
}

static amp_module *build(amp_config *config, builder *b)
{
    const llama_settings *s = config->settings;
    int64_t width = config->info.width, shape[] = {config->info.vocabulary, width};
    amp_module *llama =
        module_new_owning(config->type->name, llama_forward, amp_retain(config), amp_release);
    amp_tensor *words = normal_weight(b, shape, 2, s->weight_std);
    if (s->padding >= 0)
        amp_fill(amp_narrow(words, 0, s->padding, 1), 0);
    amp_module_add_child(llama, "embed_tokens", embedding_new(words, s->padding));
    amp_module_add_child(llama, "layers", blocks_new(b, config->info.layers, new_block, config));
    amp_module_add_child(llama, "norm", rms_norm_new(b, width, s->norm_eps));
    amp_tensor *head = s->tied ? words : normal_weight(b, shape, 2, s->weight_std);
    amp_module_add_child(llama, "lm_head", head_new(head, s->tied));
    return llama;
}

/* ---- The configuration ---- */

static amp_status read_sizes(amp_config *config, const family *defaults, llama_settings *s)
{
    const json_t *json = config->json;
    amp_config_info *info = &config->info;
    info->vocabulary = defaults->vocabulary;
    info->positions = defaults->positions;
    info->width = 4096;
    info->heads = 32;
    s->intermediate = defaults->intermediate;
    s->kv_heads = defaults->kv_heads;
    s->head_dim = defaults->head_dim;
    TRY(config_read_layers(config, "num_hidden_layers", 32));
    TRY(field_size(json, "vocab_size", &info->vocabulary));
    TRY(field_size(json, "max_position_embeddings", &info->positions));
    TRY(field_size(json, "hidden_size", &info->width));
    TRY(field_size(json, "num_attention_heads", &info->heads));
    TRY(field_size(json, "intermediate_size", &s->intermediate));
    TRY(field_optional_size(json, "num_key_value_heads", &s->kv_heads));
    TRY(field_optional_size(json, "head_dim", &s->head_dim));
    s->kv_heads = s->kv_heads ? s->kv_heads : info->heads;
    s->head_dim = s->head_dim ? s->head_dim : info->width / info->heads;
    if (info->heads % s->kv_heads != 0)
        return FAIL(AMP_ERR_FORMAT,
                    "\"num_key_value_heads\" is %" PRId64 ", which does not divide its %" PRId64
                    " heads",
                    s->kv_heads, info->heads);
    return AMP_OK;
}

static amp_status read_padding(const amp_config *config, llama_settings *s)
{
    int64_t rows = config->info.vocabulary, padding = rows;
    TRY(field_integer(config->json, "pad_token_id", -rows, rows - 1, &padding));
    s->padding = padding == rows ? -1 : (padding + rows) % rows;
    return AMP_OK;
}

static amp_status check_layer_types(const amp_config *config, const llama_settings *s)
{
    if (!s->layer_types)
        return AMP_OK;
    if ((int64_t)json_array_size(s->layer_types) != config->info.layers)
        return FAIL(AMP_ERR_FORMAT, "\"layer_types\" must list %" PRId64 " layers",
                    config->info.layers);
    for (int64_t i = 0; i < config->info.layers; i++) {
        if (is_sliding(s, i) && s->window == 0)
            return FAIL(AMP_ERR_FORMAT, "\"layer_types\" has a sliding layer, but no "
                                        "\"sliding_window\" is in use");
        if (!is_sliding(s, i) &&
            !is_type(json_array_get(s->layer_types, (size_t)i), "full_attention"))
            return field_refuse(config->json, "layer_types",
                                "full_attention and sliding_attention");
    }
    return AMP_OK;
}

static amp_status count_parameters(amp_config *config, const llama_settings *s)
{
    double width = (double)config->info.width, hidden = (double)s->intermediate;
    double q = (double)(config->info.heads * s->head_dim), kv = (double)(s->kv_heads * s->head_dim);
    double layers = (double)config->info.layers;
    double linear = width * (2 * q + 2 * kv + 3 * hidden);
    double vectors = 2 * width + s->qkv_bias * (q + 2 * kv) + s->output_bias * width +
                     s->mlp_bias * (2 * hidden + width) + s->qk_norm * 2 * (double)s->head_dim;
    double ends = (s->tied ? 1 : 2) * (double)config->info.vocabulary * width + width;
    /* The norms' float32 inputs count twice. */
    config->info.saved_values_per_layer =
        (int64_t)(6 * width + 2 * q + 2 * kv + s->qk_norm * (q + kv) + 3 * hidden);
    return config_set_parameters(config, layers * (linear + vectors) + ends, layers * linear,
                                 layers * (7 * width + 2 * q + 2 * kv + 3 * hidden));
}

static amp_status read_config(amp_config *config)
{
    const family *own = config->type->variant;
    const json_t *json = config->json;
    llama_settings *s = config->settings;
    s->norm_eps = 1e-6;
    s->weight_std = 0.02;
    TRY(read_sizes(config, own, s));
    TRY(field_require(json, "hidden_act", json_pack("[ss]", "silu", "swish")));
    TRY(field_number(json, "rms_norm_eps", 0, 1, &s->norm_eps));
    TRY(field_number(json, "initializer_range", 0, 1e6, &s->weight_std));
    TRY(field_number(json, "attention_dropout", 0, 1, &s->attention_dropout));
    TRY(field_bool(json, "tie_word_embeddings", &s->tied));
    TRY(read_padding(config, s));
    TRY(rope_read(&s->rope, json, s->head_dim, config->info.positions));
    TRY(own->read_own_keys(json, s));
    TRY(check_layer_types(config, s));
    return count_parameters(config, s);
}

/* Older files hold RoPE's frequencies, and some hold a tied weight under both of its names. */
static const char *map_name(const amp_config *config, const char *name)
{
    const llama_settings *s = config->settings;
    if (fnmatch("*rotary_emb.inv_freq", name, 0) == 0)
        return NULL;
    return s->tied && strcmp(name, "lm_head.weight") == 0 ? "embed_tokens.weight" : name;
}

/* ---- The families ---- */

static amp_status read_attention_bias(const json_t *json, llama_settings *s)
{
    TRY(field_bool(json, "attention_bias", &s->qkv_bias));
    s->output_bias = s->qkv_bias;
    return AMP_OK;
}

static amp_status read_window(const json_t *json, llama_settings *s)
{
    s->window = 4096;
    return field_optional_size(json, "sliding_window", &s->window);
}

static amp_status read_qwen_window(const json_t *json, llama_settings *s)
{
    bool slides = false;
    s->first_sliding_layer = 28;
    s->layer_types = field_get(json, "layer_types");
    TRY(field_bool(json, "use_sliding_window", &slides));
    TRY(field_integer(json, "max_window_layers", 0, INT32_MAX, &s->first_sliding_layer));
    return slides ? read_window(json, s) : AMP_OK;
}

static amp_status read_llama(const json_t *json, llama_settings *s)
{
    TRY(read_attention_bias(json, s));
    return field_bool(json, "mlp_bias", &s->mlp_bias);
}

static amp_status read_mistral(const json_t *json, llama_settings *s)
{
    s->layer_types = field_get(json, "layer_types");
    return read_window(json, s);
}

static amp_status read_qwen2(const json_t *json, llama_settings *s)
{
    s->qkv_bias = true;
    return read_qwen_window(json, s);
}

static amp_status read_qwen3(const json_t *json, llama_settings *s)
{
    s->qk_norm = true;
    TRY(read_attention_bias(json, s));
    return read_qwen_window(json, s);
}

#define LLAMA_FAMILY(name, architecture, ...)                                                      \
    {                                                                                              \
        name, architecture, "model.", &(const family){__VA_ARGS__}, sizeof(llama_settings),        \
            read_config, build, map_name                                                           \
    }

const model_type llama_type =
    LLAMA_FAMILY("llama", "LlamaForCausalLM", 32000, 11008, 2048, 0, 0, read_llama);
const model_type mistral_type =
    LLAMA_FAMILY("mistral", "MistralForCausalLM", 32000, 14336, 131072, 8, 0, read_mistral);
const model_type qwen2_type =
    LLAMA_FAMILY("qwen2", "Qwen2ForCausalLM", 151936, 22016, 32768, 32, 0, read_qwen2);
const model_type qwen3_type =
    LLAMA_FAMILY("qwen3", "Qwen3ForCausalLM", 151936, 22016, 32768, 32, 128, read_qwen3);
