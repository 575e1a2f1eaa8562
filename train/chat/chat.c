#include "base/text.h"
#include "chat/answers.h"

#include <ampkit/chat.h>

struct amp_chat_template {
    amp_handle handle;
    amp_tokenizer *tokenizer;
    sandbox box; /* holds what follows */
    value special_tokens;
    bool has_default;
    jinja_template parsed;
    /* Of a list of named templates. It is parsed when it is used, so that a fault in it cannot
     * stop a conversation that has no tools. */
    value tool_use;
};

/* ---- Reading the tokenizer's configuration ---- */

typedef struct template_input {
    amp_chat_template *chat;
    json_t *config;
    const char *source;
} template_input;

/* Each is a string, or an object with "content". */
static void add_special_tokens(sandbox *box, value tokens, json_t *names)
{
    const char *name = NULL;
    json_t *token = NULL;
    json_object_foreach (names, name, token) {
        json_t *text = json_is_object(token) ? json_object_get(token, "content") : token;
        string key = string_of(name), suffix = string_of("_token");
        if (!json_is_string(text) || !string_has_at(key, key.size - suffix.size, suffix))
            continue;
        key.bytes = sandbox_copy(box, name, (size_t)key.size);
        dict_set(box, tokens, string_value(key), value_from_json(box, text));
    }
}

/* `templates` is one string, a list of {"name", "template"} or an object. NULL if it lacks `name`.
 */
static json_t *template_named(json_t *templates, const char *name)
{
    json_t *found = json_object_get(templates, name), *entry = NULL;
    size_t index = 0;
    if (json_is_string(templates) && strcmp(name, "default") == 0)
        found = templates;
    json_array_foreach (templates, index, entry) {
        const char *its_name = json_string_value(json_object_get(entry, "name"));
        if (its_name && strcmp(its_name, name) == 0)
            found = json_object_get(entry, "template");
    }
    return json_is_string(found) ? found : NULL;
}

static void read_template(sandbox *box, void *context)
{
    const template_input *input = context;
    amp_chat_template *chat = input->chat;
    chat->special_tokens = collection_value(box, VALUE_DICT);
    add_special_tokens(box, chat->special_tokens, input->config);
    add_special_tokens(box, chat->special_tokens,
                       json_object_get(input->config, "extra_special_tokens"));
    json_t *templates = input->source ? NULL : json_object_get(input->config, "chat_template");
    json_t *plain = template_named(templates, "default");
    json_t *tool_use = template_named(templates, "tool_use");
    chat->has_default = input->source || plain;
    if (!chat->has_default && !tool_use)
        sandbox_fail(box, AMP_ERR_STATE, "the tokenizer has no chat template%s",
                     json_array_size(templates) ? " called \"default\"" : "");
    if (tool_use)
        chat->tool_use = value_from_json(box, tool_use);
    if (chat->has_default)
        chat->parsed = jinja_parse(box, input->source ? string_of(input->source)
                                                      : value_from_json(box, plain).text);
}

static void destroy(void *self)
{
    amp_chat_template *chat = self;
    sandbox_free(&chat->box);
    amp_release(chat->tokenizer);
}

amp_chat_template *amp_chat_template_new(amp_tokenizer *tokenizer, const char *source)
{
    if (CHECK_HANDLE(tokenizer) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    const char *config = amp_tokenizer_config(tokenizer);
    amp_chat_template *chat = config ? amp_handle_new(sizeof *chat, destroy) : NULL;
    json_t *json =
        chat ? json_object_from_text(config, (int64_t)strlen(config), "tokenizer_config.json")
             : NULL;
    if (json) {
        chat->tokenizer = amp_retain(tokenizer);
        sandbox_init(&chat->box, 0);
        sandbox_run(&chat->box, read_template, &(template_input){chat, json, source});
        json_decref(json);
    }
    return amp_scope_return(scope, chat);
}

/* ---- Rendering ---- */

static const amp_chat_options default_options = {.size = sizeof default_options};

void amp_chat_options_init(amp_chat_options *options, size_t size)
{
    WRITE_STRUCT(options, size, default_options);
}

typedef struct request {
    const amp_chat_template *chat;
    amp_chat_options options;
    json_t *messages, *variables;
    void *result;
} request;

static value gather_variables(sandbox *box, const request *r)
{
    value all = collection_value(box, VALUE_DICT);
    const collection *tokens = r->chat->special_tokens.members;
    for (int64_t i = 0; i < tokens->count; i++)
        dict_add(box, all, tokens->keys[i], tokens->items[i]);
    dict_add(box, all, string_value(string_of("tools")), none_value());
    dict_add(box, all, string_value(string_of("documents")), none_value());
    const char *name = NULL;
    json_t *item = NULL;
    json_object_foreach (r->variables, name, item) {
        if (strcmp(name, "messages") == 0 || strcmp(name, "add_generation_prompt") == 0)
            sandbox_fail(box, AMP_ERR_ARGUMENT, "the variables may not set \"%s\"", name);
        dict_set(box, all, string_value(string_of(name)), value_from_json(box, item));
    }
    return all;
}

static const jinja_template *choose_template(sandbox *box, const request *r)
{
    json_t *tools = json_object_get(r->variables, "tools");
    if (tools && !json_is_null(tools) && r->chat->tool_use.kind == VALUE_STRING) {
        jinja_template parsed = jinja_parse(box, r->chat->tool_use.text);
        return sandbox_copy(box, &parsed, sizeof parsed);
    }
    if (!r->chat->has_default)
        sandbox_fail(box, AMP_ERR_STATE, "the tokenizer has no chat template called \"default\"");
    return &r->chat->parsed;
}

static void answer_request(sandbox *box, void *context)
{
    request *r = context;
    conversation chat = {.messages = messages_from_json(box, r->messages)};
    chat.variables = gather_variables(box, r);
    chat.parsed = choose_template(box, r);
    string text = conversation_render(box, &chat, chat.messages, r->options.add_generation_prompt);
    if (box->tracks_origins) {
        conversation_check_rendered(box, &chat, text);
        r->result = encode_with_answers(box, &chat, text, r->chat->tokenizer);
    } else {
        r->result = text_new(text.bytes, text.size);
    }
}

static amp_status run_request(request *r, const char *messages, bool encodes)
{
    json_error_t error;
    r->messages = json_loads(messages, JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
    if (!r->messages)
        return FAIL(AMP_ERR_FORMAT, "the messages are not valid JSON: %s", error.text);
    const char *variables = r->options.variables ? r->options.variables : "{}";
    r->variables = json_object_from_text(variables, (int64_t)strlen(variables), "variables");
    if (!r->variables)
        return last_error();
    sandbox box;
    sandbox_init(&box, (int64_t)(strlen(messages) + strlen(variables)));
    box.tracks_origins = encodes;
    amp_status status = sandbox_run(&box, answer_request, r);
    sandbox_free(&box);
    return status;
}

static void *serve(request *r, const char *messages, bool encodes)
{
    amp_scope scope = amp_scope_begin();
    run_request(r, messages, encodes);
    json_decref(r->messages);
    json_decref(r->variables);
    return amp_scope_return(scope, r->result);
}

amp_text *amp_chat_render(const amp_chat_template *chat, const char *messages,
                          const amp_chat_options *options)
{
    request r = {.chat = chat, .options = default_options};
    if (CHECK_HANDLE(chat) || CHECK_POINTER(messages) || READ_OPTIONS(r.options, options))
        return NULL;
    return serve(&r, messages, false);
}

amp_list *amp_chat_encode(const amp_chat_template *chat, const char *messages,
                          const amp_chat_options *options)
{
    request r = {.chat = chat, .options = default_options};
    if (CHECK_HANDLE(chat) || CHECK_POINTER(messages) || READ_OPTIONS(r.options, options))
        return NULL;
    return serve(&r, messages, true);
}
