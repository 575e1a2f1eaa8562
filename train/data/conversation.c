#include "data/conversation.h"

#include "base/text.h"
#include "data/corpus.h"

#include <ctype.h>
#include <string.h>

#define NO_MEMORY "out of memory for an example"

/* ---- Cleaning. What else is wrong with a message, the template's renderer says. ---- */

/* Most templates take only a string, and all take that. */
static amp_status join_text_parts(json_t *message, const json_t *parts)
{
    amp_text *joined = text_new("", 0);
    if (!joined)
        return last_error();
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i), *text = json_object_get(part, "text");
        const char *type = json_string_value(json_object_get(part, "type"));
        if (!type || strcmp(type, "text") != 0 || !json_is_string(text))
            return AMP_OK;
        TRY(text_append(joined, json_string_value(text), (int64_t)json_string_length(text)));
    }
    json_t *content = json_stringn(joined->data, (size_t)joined->size);
    return json_object_set_new(message, "content", content) == 0 ? AMP_OK
                                                                 : FAIL(AMP_ERR_MEMORY, NO_MEMORY);
}

/* Most templates write any role as it is, so an "Assistant" would silently not be trained on. Other
 * roles may be the template's own. */
static amp_status check_role(const char *role)
{
    static const char *const spellings[][2] = {{"system", "system"},       {"user", "user"},
                                               {"human", "user"},          {"tool", "tool"},
                                               {"assistant", "assistant"}, {"gpt", "assistant"},
                                               {"model", "assistant"},     {"bot", "assistant"},
                                               {"chatbot", "assistant"},   {"ai", "assistant"}};
    char word[sizeof "assistant" + 1] = "";
    size_t length = 0;
    for (const unsigned char *at = (const unsigned char *)role; *at && length + 1 < sizeof word;
         at++)
        if (!isspace(*at) && !ispunct(*at))
            word[length++] = (char)tolower(*at);
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(word, spellings[i][0]) == 0 && strcmp(role, spellings[i][1]) != 0)
            return FAIL(AMP_ERR_FORMAT, "has the role \"%.64s\", which chat templates call \"%s\"",
                        role, spellings[i][1]);
    return AMP_OK;
}

static amp_status clean_message(json_t *message)
{
    const char *role = json_string_value(json_object_get(message, "role"));
    TRY(check_role(role ? role : ""));
    /* Templates ask whether a key is there. A tool call's null content is theirs to handle. */
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(message, next, key, value)
    {
        if (json_is_null(value) && strcmp(key, "content") != 0)
            json_object_del(message, key);
    }
    const json_t *content = json_object_get(message, "content");
    return json_array_size(content) > 0 ? join_text_parts(message, content) : AMP_OK;
}

amp_status clean_messages(json_t *example, const char *key)
{
    json_t *messages = json_object_get(example, key);
    if (json_array_size(messages) == 0)
        return FAIL(AMP_ERR_FORMAT, "\"%s\" must be a list of one or more messages", key);
    for (size_t i = 0; i < json_array_size(messages); i++)
        TRY(clean_message(json_array_get(messages, i)));
    return AMP_OK;
}

/* ---- Encoding ---- */

/* Takes over `json`, and gives a text that the scope owns. */
static const char *serialize(json_t *json)
{
    char *dumped = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    if (!dumped)
        return FAIL_NULL(AMP_ERR_MEMORY, NO_MEMORY);
    const char *text = amp_text_data(text_new(dumped, (int64_t)strlen(dumped)));
    free(dumped);
    return text;
}

/* As in TRL, the tools may be a string of JSON, since their schemas do not fit a table's column. */
static amp_status add_tools(json_t *variables, json_t *given)
{
    json_t *tools =
        json_is_string(given) ? json_loads(json_string_value(given), 0, NULL) : json_incref(given);
    if (json_is_array(tools))
        return json_object_set_new(variables, "tools", tools) == 0
                   ? AMP_OK
                   : FAIL(AMP_ERR_MEMORY, NO_MEMORY);
    json_decref(tools);
    return FAIL(AMP_ERR_FORMAT, "\"tools\" must be a list, or a string of JSON that holds one");
}

static const char *template_variables(const json_t *example)
{
    json_t *given = json_value_at(example, "chat_template_kwargs");
    json_t *tools = json_value_at(example, "tools");
    if (given && !json_is_object(given))
        return FAIL_NULL(AMP_ERR_FORMAT, "\"chat_template_kwargs\" must be an object");
    json_t *variables = given ? json_copy(given) : json_object();
    bool has_tools = tools && !(json_is_string(tools) && json_string_length(tools) == 0);
    if (!has_tools || add_tools(variables, tools) == AMP_OK)
        return serialize(variables);
    json_decref(variables);
    return NULL;
}

static const char *join_messages(json_t *prompt, json_t *completion)
{
    json_t *all = prompt ? json_copy(prompt) : json_array();
    if (json_array_extend(all, completion) == 0)
        return serialize(all);
    json_decref(all);
    return FAIL_NULL(AMP_ERR_MEMORY, NO_MEMORY);
}

static bool ends_answer(const bool *trained, int64_t at, int64_t count)
{
    return trained[at] && (at + 1 == count || !trained[at + 1]);
}

/* How many of the job's first ids are the prompt's; -1 after an error. They are those that the
 * prompt alone starts with too. A template may write the prompt differently once more follows it,
 * so the prompt's answers after that point are counted off. */
static int64_t prompt_length(const amp_chat_template *chat, json_t *prompt,
                             amp_chat_options options, const encode_job *job, const bool *trained)
{
    options.add_generation_prompt = true;
    const char *messages = join_messages(NULL, prompt);
    amp_list *encoded = messages ? amp_chat_encode(chat, messages, &options) : NULL;
    amp_tensor *tokens = amp_list_find(encoded, "tokens");
    const int64_t *ids = amp_tensor_data(tokens);
    const bool *trained_alone = amp_tensor_data(amp_list_find(encoded, "trained"));
    if (!ids || !trained_alone)
        return -1;
    int64_t length = 0, count = amp_tensor_numel(tokens), answers = 0;
    while (length < min_int(count, job->count) && ids[length] == job->ids[length])
        length++;
    for (int64_t i = length; i < count; i++)
        answers += ends_answer(trained_alone, i, count);
    for (; answers > 0 && length < job->count; length++)
        answers -= ends_answer(trained, length, job->count);
    return length;
}

amp_status encode_conversation(const amp_chat_template *chat, const json_t *example, json_t *prompt,
                               json_t *completion, encode_job *job)
{
    amp_chat_options options;
    amp_chat_options_init(&options, sizeof options);
    options.variables = template_variables(example);
    const char *messages = join_messages(prompt, completion);
    if (!options.variables || !messages)
        return last_error();
    amp_list *encoded = amp_chat_encode(chat, messages, &options);
    TRY(job_take_tokens(job, encoded));
    const bool *trained = amp_tensor_data(amp_list_find(encoded, "trained"));
    int64_t first_trained =
        prompt && trained ? prompt_length(chat, prompt, options, job, trained) : 0;
    if (!trained || first_trained < 0)
        return last_error();
    for (int64_t i = 0; i < job->count; i++)
        if (i < first_trained || !trained[i])
            job->ids[i] += UNTRAINED;
    return AMP_OK;
}
