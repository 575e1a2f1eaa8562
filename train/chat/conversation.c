#include "chat/conversation.h"

static value copy_string(sandbox *box, const char *bytes, size_t size, int32_t source)
{
    string text = {.bytes = sandbox_copy(box, bytes, max_int((int64_t)size, 1)),
                   .size = (int64_t)size};
    if (source && box->tracks_origins) {
        origin *origins = sandbox_allocate(box, text.size, sizeof *origins);
        for (int64_t i = 0; i < text.size; i++)
            origins[i] = (origin){.source = source};
        text.origins = origins;
    }
    return string_value(text);
}

static value convert(sandbox *box, json_t *json, int32_t source);

static value convert_members(sandbox *box, json_t *json, int32_t source)
{
    value all = collection_value(box, json_is_array(json) ? VALUE_LIST : VALUE_DICT);
    const char *key = NULL;
    json_t *item = NULL;
    size_t index = 0;
    sandbox_enter(box);
    json_array_foreach (json, index, item)
        value_push(box, all, convert(box, item, source));
    json_object_foreach (json, key, item) {
        bool is_text = source % FIELD_COUNT == FIELD_PART_SYNTAX && strcmp(key, "text") == 0;
        dict_add(box, all, copy_string(box, key, strlen(key), source),
                 convert(box, item,
                         is_text ? source_of(source_message(source), FIELD_CONTENT) : source));
    }
    sandbox_leave(box);
    return all;
}

static value convert(sandbox *box, json_t *json, int32_t source)
{
    if (json_is_string(json))
        return copy_string(box, json_string_value(json), json_string_length(json), source);
    if (json_is_integer(json))
        return int_value(json_integer_value(json));
    if (json_is_real(json))
        return float_value(json_real_value(json));
    if (json_is_boolean(json))
        return bool_value(json_is_true(json));
    return json_is_null(json) ? none_value() : convert_members(box, json, source);
}

value value_from_json(sandbox *box, json_t *json)
{
    return convert(box, json, 0);
}

static void check_message(sandbox *box, json_t *message, long long index)
{
    if (!json_is_object(message))
        REJECT(box, "messages[%lld] is not an object", index);
    json_t *role = json_object_get(message, "role"), *content = json_object_get(message, "content");
    if (!role)
        REJECT(box, "messages[%lld] has no \"role\"", index);
    if (json_string_length(role) == 0)
        REJECT(box, "messages[%lld] has a \"role\" that is %s", index,
               json_is_string(role) ? "empty" : "not a string");
    if (!content || json_is_null(content)) {
        if (json_array_size(json_object_get(message, "tool_calls")) == 0)
            REJECT(box, "messages[%lld] has no \"content\"", index);
        return;
    }
    /* A tool's result may be any JSON. */
    const char *name = json_string_value(role);
    bool is_result = strncmp(name, "tool", 4) == 0 || strcmp(name, "ipython") == 0;
    if (!is_result && !json_is_string(content) && !json_is_array(content))
        REJECT(box, "messages[%lld] has a \"content\" that is neither a string nor a list", index);
}

static int32_t field_source(int64_t index, const char *key, json_t *item)
{
    if (strcmp(key, "role") == 0 || strcmp(key, "name") == 0)
        return 0;
    if (strcmp(key, "content") == 0)
        return source_of(index, json_is_array(item) ? FIELD_PART_SYNTAX : FIELD_CONTENT);
    return source_of(index, strcmp(key, "tool_calls") == 0 ? FIELD_TOOL_CALLS : FIELD_OTHER);
}

/* OpenAI's mark for an answer that is only context. */
static bool has_zero_weight(const json_t *message)
{
    const json_t *weight = json_object_get(message, "weight");
    return json_is_false(weight) || (json_is_number(weight) && json_number_value(weight) == 0);
}

value messages_from_json(sandbox *box, json_t *json)
{
    enum { MAX_MESSAGES = INT32_MAX / FIELD_COUNT - 8 };
    if (!json_is_array(json))
        REJECT(box, "the messages are not a list");
    if (json_array_size(json) == 0 || json_array_size(json) > MAX_MESSAGES)
        REJECT(box, "there are %s messages", json_array_size(json) ? "too many" : "no");
    value messages = collection_value(box, VALUE_LIST);
    for (int64_t i = 0; i < (int64_t)json_array_size(json); i++) {
        json_t *object = json_array_get(json, (size_t)i), *item = NULL;
        check_message(box, object, i);
        value message = collection_value(box, VALUE_DICT);
        message.members->turn = (int32_t)(i + 1);
        message.members->is_untrained = has_zero_weight(object);
        const char *key = NULL;
        json_object_foreach (object, key, item)
            dict_add(box, message, copy_string(box, key, strlen(key), 0),
                     convert(box, item, field_source(i, key, item)));
        value_push(box, messages, message);
    }
    return messages;
}

static void set_key(sandbox *box, value dict, const char *key, value item)
{
    dict_set(box, dict, string_value(string_of(key)), item);
}

value message_new(sandbox *box, int64_t index, const char *role, const char *text, bool in_parts)
{
    value content = copy_string(box, text, strlen(text), source_of(index, FIELD_CONTENT));
    if (in_parts) {
        value part = collection_value(box, VALUE_DICT);
        set_key(box, part, "type", string_value(string_of("text")));
        set_key(box, part, "text", content);
        content = collection_value(box, VALUE_LIST);
        value_push(box, content, part);
    }
    value message = collection_value(box, VALUE_DICT);
    message.members->turn = (int32_t)(index + 1);
    set_key(box, message, "role", string_value(string_of(role)));
    set_key(box, message, "content", content);
    return message;
}

value message_get(sandbox *box, value message, const char *key)
{
    const value *found = dict_find(box, message, string_value(string_of(key)));
    return found ? *found : undefined_value(string_of(key));
}

bool message_has_role(sandbox *box, value message, const char *role)
{
    return string_is(message_get(box, message, "role").text, role);
}

string conversation_render(sandbox *box, const conversation *chat, value messages,
                           bool add_generation_prompt)
{
    set_key(box, chat->variables, "messages", messages);
    set_key(box, chat->variables, "add_generation_prompt", bool_value(add_generation_prompt));
    return jinja_render(box, chat->parsed, chat->variables);
}

static bool has_text_part(sandbox *box, const collection *parts, long long index)
{
    bool has_text = false;
    for (int64_t i = 0; i < parts->count; i++) {
        value part = parts->items[i];
        value text = part.kind == VALUE_DICT ? message_get(box, part, "text") : none_value();
        if (text.kind != VALUE_STRING)
            REJECT(box, "messages[%lld] has a part with no \"text\"", index);
        has_text |= string_strip(box, text.text, NULL, SIDE_LEFT).size > 0;
    }
    return has_text;
}

void conversation_check_rendered(sandbox *box, const conversation *chat, string text)
{
    const collection *messages = chat->messages.members;
    int64_t sources = source_of(messages->count, FIELD_CONTENT);
    bool *is_shown = memset(sandbox_allocate(box, sources, sizeof(bool)), 0, (size_t)sources);
    for (int64_t i = 0; i < text.size; i++)
        is_shown[text.origins[i].source] = true;
    for (long long i = 0; i < messages->count; i++) {
        value message = messages->items[i], content = message_get(box, message, "content");
        bool calls = message_has_role(box, message, "assistant") &&
                     value_is_true(message_get(box, message, "tool_calls"));
        if (calls && !is_shown[source_of(i, FIELD_TOOL_CALLS)])
            REJECT(box, "messages[%lld] has tool calls, which the chat template leaves out", i);
        bool is_speech = message_has_role(box, message, "assistant") ||
                         message_has_role(box, message, "user") ||
                         message_has_role(box, message, "system");
        if (!is_speech || content.kind != VALUE_LIST)
            continue;
        bool is_lost = has_text_part(box, content.members, i) && !calls &&
                       !is_shown[source_of(i, FIELD_CONTENT)];
        if (is_lost || is_shown[source_of(i, FIELD_PART_SYNTAX)])
            REJECT(box,
                   "messages[%lld] has a list as its \"content\", but the chat template needs a "
                   "string",
                   i);
    }
}
