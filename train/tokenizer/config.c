#include "tokenizer/config.h"

#include "base/folders.h"

#include <ampkit/files.h>

#include <string.h>

enum { MAX_CONFIG_BYTES = 64 << 20 };

/* The class under which transformers takes tokenizer.json as it is. */
#define PLAIN_CLASS "PreTrainedTokenizerFast"
#define END_OF_TEXT "<|endoftext|>"
#define METASPACE "\xE2\x96\x81"

/* In the order in which transformers adds those that the vocabulary lacks. */
static const char *const special_keys[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                           "pad_token", "cls_token", "mask_token"};

static amp_status out_of_memory(void)
{
    return FAIL(AMP_ERR_MEMORY, "out of memory for a tokenizer's configuration");
}

/* Takes over `value`. */
static amp_status set_field(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0 ? AMP_OK : out_of_memory();
}

slice token_content(const json_t *token)
{
    return string_slice(json_is_object(token) ? field(token, "content") : token);
}

/* ---- Files ---- */

static amp_status merge_config(json_t *config, json_t *file)
{
    return json_object_update(config, file) == 0 ? AMP_OK : out_of_memory();
}

/* transformers reads this file only beside a configuration of the older kind. */
static amp_status merge_special_tokens_map(json_t *config, json_t *file)
{
    return field(config, "added_tokens_decoder") ? AMP_OK : merge_config(config, file);
}

/* The model's type can decide the class. */
static amp_status merge_model_config(json_t *config, json_t *file)
{
    static const struct {
        const char *model_type, *class_name;
        bool overrides;
    } rows[] = {
        {"gpt2", "GPT2Tokenizer", false},
        {"qwen2", "Qwen2Tokenizer", true},
        {"qwen3", "Qwen2Tokenizer", false},
        {"mistral", PLAIN_CLASS, true},
    };
    for (int i = 0; i < COUNT_OF(rows); i++)
        if (strcmp(field_text(file, "model_type"), rows[i].model_type) == 0 &&
            (rows[i].overrides || !field(config, "tokenizer_class")))
            return set_field(config, "tokenizer_class", json_string(rows[i].class_name));
    return AMP_OK;
}

static amp_status merge_files(json_t *config, const char *folder)
{
    static const struct {
        const char *name;
        amp_status (*merge)(json_t *config, json_t *file);
    } files[] = {
        {"tokenizer_config.json", merge_config},
        {"special_tokens_map.json", merge_special_tokens_map},
        {"config.json", merge_model_config},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        file_path path = format_path("%s/%s", folder, files[i].name);
        if (!is_regular_file(path.text))
            continue;
        json_t *file = json_object_from_file(path.text, MAX_CONFIG_BYTES);
        amp_status status = file ? files[i].merge(config, file) : last_error();
        json_decref(file);
        TRY(status);
    }
    file_path path = format_path("%s/chat_template.jinja", folder);
    if (!is_regular_file(path.text))
        return AMP_OK;
    amp_file *file = amp_file_read(path.text, MAX_CONFIG_BYTES);
    TRY(amp_file_decode_text(file));
    return set_field(config, "chat_template",
                     json_stringn(amp_file_data(file), (size_t)amp_file_size(file)));
}

json_t *config_from_folder(const char *folder)
{
    amp_scope scope = amp_scope_begin();
    json_t *config = json_object();
    if (config)
        merge_files(config, folder);
    else
        out_of_memory();
    if (amp_scope_end(scope) == AMP_OK)
        return config;
    json_decref(config);
    return NULL;
}

/* ---- Classes. Each of transformers' builds its own components round the file's vocabulary. ----
 */

/* transformers would drop all but a ByteLevel, such as SmolLM2's Digits, which the model was
 * trained with. So the file stands, and the configuration names the class under which it also does
 * there. */
static amp_status apply_gpt2(json_t *config, json_t *root)
{
    json_t *pre_tokenizer = field(root, "pre_tokenizer");
    if (field(root, "normalizer") || strcmp(field_text(pre_tokenizer, "type"), "ByteLevel") != 0 ||
        json_is_false(field(pre_tokenizer, "use_regex")))
        return set_field(config, "tokenizer_class", json_string(PLAIN_CLASS));
    bool add_prefix_space = false;
    TRY(read_flag(config, "add_prefix_space", &add_prefix_space));
    return set_field(pre_tokenizer, "add_prefix_space", json_boolean(add_prefix_space));
}

/* Older files put a space after every special token, whatever "legacy" says. transformers heeds it.
 */
static amp_status apply_llama(json_t *config, json_t *root)
{
    if (!json_is_true(field(field(root, "model"), "byte_fallback")))
        return set_field(config, "tokenizer_class", json_string(PLAIN_CLASS));
    bool add_prefix_space = true, legacy = false;
    TRY(read_flag(config, "add_prefix_space", &add_prefix_space));
    TRY(read_flag(config, "legacy", &legacy));
    const char *scheme = legacy ? "always" : "first";
    TRY(set_field(root, "normalizer", json_null()));
    TRY(set_field(root, "pre_tokenizer",
                  json_pack("{ss ss ss sb}", "type", "Metaspace", "replacement", METASPACE,
                            "prepend_scheme", add_prefix_space ? scheme : "never", "split",
                            false)));
    return set_field(root, "decoder",
                     json_pack("{ss s[{ss s{ss} ss} {ss} {ss} {ss ss si}]}", "type", "Sequence",
                               "decoders", "type", "Replace", "pattern", "String", METASPACE,
                               "content", " ", "type", "ByteFallback", "type", "Fuse", "type",
                               "Strip", "content", " ", "start", add_prefix_space));
}

typedef struct tokenizer_class {
    const char *name; /* with or without "Fast" after it */
    amp_status (*apply)(json_t *config, json_t *root);
    const char *tokens[COUNT_OF(special_keys)];
} tokenizer_class;

static const tokenizer_class classes[] = {
    {"", NULL, {NULL, END_OF_TEXT}},
    {"GPT2Tokenizer", apply_gpt2, {END_OF_TEXT, END_OF_TEXT, END_OF_TEXT}},
    {"Qwen2Tokenizer", NULL, {NULL, END_OF_TEXT, END_OF_TEXT, NULL, END_OF_TEXT}},
    {"LlamaTokenizer", apply_llama, {"<s>", "</s>", "<unk>"}},
};

static const tokenizer_class *class_named(const char *name)
{
    for (int i = 0; i < COUNT_OF(classes); i++) {
        size_t size = strlen(classes[i].name);
        if (strncmp(name, classes[i].name, size) == 0 &&
            (!name[size] || strcmp(name + size, "Fast") == 0))
            return &classes[i];
    }
    return NULL;
}

static bool is_added(const json_t *root, const char *content)
{
    const json_t *tokens = field(root, "added_tokens");
    for (size_t i = 0; i < json_array_size(tokens); i++)
        if (strcmp(field_text(json_array_get(tokens, i), "content"), content) == 0)
            return true;
    return false;
}

amp_status config_apply_class(json_t *config, json_t *root)
{
    if (json_is_true(field(config, "split_special_tokens")))
        return FAIL(AMP_ERR_UNSUPPORTED,
                    "the configuration's \"split_special_tokens\" is not supported");
    const tokenizer_class *found = class_named(field_text(config, "tokenizer_class"));
    if (!found)
        return AMP_OK;
    for (int i = 0; i < COUNT_OF(special_keys); i++)
        if (found->tokens[i] && !json_object_get(config, special_keys[i]) &&
            is_added(root, found->tokens[i]))
            TRY(set_field(config, special_keys[i], json_string(found->tokens[i])));
    return found->apply ? found->apply(config, root) : AMP_OK;
}

/* ---- Tokens ---- */

typedef struct numbered_token {
    long long id;
    json_t *token;
} numbered_token;

static int compare_ids(const void *a, const void *b)
{
    long long left = ((const numbered_token *)a)->id, right = ((const numbered_token *)b)->id;
    return (left > right) - (left < right);
}

/* The array, unless building it failed. */
static json_t *finish_array(json_t *array, bool failed)
{
    if (array && !failed)
        return array;
    json_decref(array);
    out_of_memory();
    return NULL;
}

json_t *config_added_tokens(const json_t *config)
{
    json_t *listed = field(config, "added_tokens_decoder"), *token = NULL;
    numbered_token *sorted = allocate((int64_t)json_object_size(listed), sizeof *sorted);
    if (!sorted)
        return NULL;
    size_t count = 0;
    const char *key = NULL;
    json_object_foreach (listed, key, token)
        sorted[count++] = (numbered_token){strtoll(key, NULL, 10), token};
    qsort(sorted, count, sizeof *sorted, compare_ids);
    json_t *tokens = json_array();
    bool failed = false;
    for (size_t i = 0; i < count; i++)
        failed |= json_array_append(tokens, sorted[i].token) != 0;
    free(sorted);
    return finish_array(tokens, failed);
}

/* Appends `value` if it is a token, or else the tokens in it. False if that fails. */
static bool append_tokens(json_t *tokens, json_t *value)
{
    if (token_content(value).bytes)
        return json_array_append(tokens, value) == 0;
    bool ok = true;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (value, key, member)
        ok &= append_tokens(tokens, member);
    for (size_t i = 0; i < json_array_size(value); i++)
        ok &= append_tokens(tokens, json_array_get(value, i));
    return ok;
}

json_t *config_special_tokens(const json_t *config)
{
    json_t *tokens = json_array(), *value = NULL;
    bool ok = true;
    for (int i = 0; i < COUNT_OF(special_keys); i++)
        ok &= append_tokens(tokens, field(config, special_keys[i]));
    const char *key = NULL;
    json_object_foreach ((json_t *)config, key, value) {
        const char *last_word = strrchr(key, '_');
        if (last_word && strcmp(last_word, "_token") == 0)
            ok &= append_tokens(tokens, value);
    }
    json_t *extra = json_object_get(config, "extra_special_tokens");
    ok &= append_tokens(tokens, extra ? extra : field(config, "additional_special_tokens"));
    return finish_array(tokens, !ok);
}
