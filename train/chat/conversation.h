/* Messages and variables, read from JSON into a template's values. */
#ifndef AMPKIT_TRAIN_CHAT_CONVERSATION_H
#define AMPKIT_TRAIN_CHAT_CONVERSATION_H

#include "base/json.h"
#include "chat/jinja/jinja.h"

/* The part of a message that a byte came from. A role has no source: it is a header's text. */
typedef enum message_field {
    FIELD_CONTENT,
    FIELD_PART_SYNTAX, /* the keys and types in a content that is a list of parts */
    FIELD_TOOL_CALLS,
    FIELD_OTHER,
    FIELD_COUNT
} message_field;

static inline int32_t source_of(int64_t message, message_field field)
{
    return (int32_t)((message + 1) * FIELD_COUNT + field);
}

/* -1 for the template's own text. */
static inline int64_t source_message(int32_t source)
{
    return source / FIELD_COUNT - 1;
}

typedef struct conversation {
    const jinja_template *parsed;
    value messages;  /* a list of dicts */
    value variables; /* a dict of all the others */
} conversation;

value value_from_json(sandbox *box, json_t *json);

/* Checks that each message has a role and content. */
value messages_from_json(sandbox *box, json_t *json);

/* A message with `text`, as a string or as a list of one part, to stand at `index`. */
value message_new(sandbox *box, int64_t index, const char *role, const char *text, bool in_parts);

/* Undefined if the message lacks it. */
value message_get(sandbox *box, value message, const char *key);
bool message_has_role(sandbox *box, value message, const char *role);

/* Renders `messages`, which may be other than the conversation's own. */
string conversation_render(sandbox *box, const conversation *chat, value messages,
                           bool add_generation_prompt);

/* Fails if `text`, whose origins are tracked, has lost what the messages were meant to teach:
 * content in parts, or tool calls, that the template does not take. */
void conversation_check_rendered(sandbox *box, const conversation *chat, string text);

#endif
