#include "generate/prompt.h"

#include "base/support.h"
#include "models/model.h"

#include <ampkit/chat.h>

#include <string.h>

enum { BYTE_VOCABULARY = 256 };

static bool has_tokenizer(const amp_model *model)
{
    return model->tokenizer != amp_tokenizer_none();
}

bool model_reads_bytes(const amp_model *model)
{
    return !has_tokenizer(model) && model->tokenizer_status == AMP_OK &&
           model->config->info.vocabulary <= BYTE_VOCABULARY;
}

/* ---- Encoding ---- */

static amp_status add_message(json_t *messages, const char *role, const char *content)
{
    json_error_t error;
    json_t *message = json_pack_ex(&error, 0, "{ssss}", "role", role, "content", content);
    if (!message && json_error_code(&error) == json_error_invalid_utf8)
        return FAIL(AMP_ERR_FORMAT, "generate: the %s message is not UTF-8", role);
    if (json_array_append_new(messages, message) != 0)
        return FAIL(AMP_ERR_MEMORY, "generate: no memory for the %s message", role);
    return AMP_OK;
}

/* JSON, which the caller frees. */
static char *write_messages(const char *system, const char *prompt)
{
    json_t *messages = json_array();
    char *text = NULL;
    if ((!system || add_message(messages, "system", system) == AMP_OK) &&
        add_message(messages, "user", prompt) == AMP_OK) {
        text = json_dumps(messages, JSON_COMPACT);
        if (!text)
            record_error(AMP_ERR_MEMORY, "generate: no memory for the messages");
    }
    json_decref(messages);
    return text;
}

static amp_list *encode_chat(amp_tokenizer *tokenizer, const char *system, const char *prompt)
{
    amp_chat_options options;
    amp_chat_options_init(&options, sizeof options);
    options.add_generation_prompt = true;
    const amp_chat_template *chat = amp_chat_template_new(tokenizer, NULL);
    char *messages = chat ? write_messages(system, prompt) : NULL;
    amp_list *encoded = messages ? amp_chat_encode(chat, messages, &options) : NULL;
    free(messages);
    return encoded;
}

amp_tensor *prompt_encode(amp_model *model, const char *prompt, const amp_generate_options *options)
{
    int64_t bytes = (int64_t)strlen(prompt);
    if (model_reads_bytes(model) && !options->chat)
        return amp_from_data(prompt, &bytes, 1, AMP_UINT8, "cpu");
    amp_tokenizer *tokenizer = amp_model_tokenizer(model);
    if (tokenizer == amp_tokenizer_none())
        return FAIL_NULL(AMP_ERR_STATE, "generate: the model has no tokenizer%s",
                         options->chat ? ", and so no chat template" : " to read the prompt with");
    return amp_list_find(options->chat ? encode_chat(tokenizer, options->system, prompt)
                                       : amp_tokenizer_encode(tokenizer, prompt, bytes, NULL),
                         "tokens");
}

/* ---- Special tokens ---- */

/* A key holds one token or a list of them. -1 past the last, and for what is no integer. */
static int64_t token_at(const json_t *json, const char *key, size_t index)
{
    const json_t *value = json_object_get(json, key);
    if (json_is_array(value) || index > 0)
        value = json_array_get(value, index);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

/* Texts were trained on end to end, so the end of one will do, or for bytes that of a line. */
int64_t first_token(const amp_model *model)
{
    const amp_config *config = amp_model_config(model);
    amp_tokenizer_info tokenizer = model_tokenizer_info(model);
    const int64_t choices[] = {token_at(config->generation, "bos_token_id", 0),
                               token_at(config->json, "bos_token_id", 0),
                               tokenizer.bos,
                               token_at(config->generation, "eos_token_id", 0),
                               token_at(config->json, "eos_token_id", 0),
                               tokenizer.eos,
                               model_reads_bytes(model) ? '\n' : -1};
    for (int i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] >= 0 && choices[i] < config->info.vocabulary)
            return choices[i];
    return -1;
}

static bool names_end_token(const json_t *json, int64_t token)
{
    size_t listed = json_array_size(json_object_get(json, "eos_token_id"));
    for (size_t i = 0; i == 0 || i < listed; i++)
        if (token_at(json, "eos_token_id", i) == token)
            return true;
    return false;
}

bool is_end_token(const amp_model *model, int64_t token)
{
    const amp_config *config = amp_model_config(model);
    return names_end_token(config->generation, token) || names_end_token(config->json, token) ||
           model_tokenizer_info(model).eos == token;
}
