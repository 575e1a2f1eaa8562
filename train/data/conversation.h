/* The messages of a JSONL example, through the chat template. */
#ifndef AMPKIT_TRAIN_DATA_CONVERSATION_H
#define AMPKIT_TRAIN_DATA_CONVERSATION_H

#include "data/encode_queue.h"
#include "data/json_line.h"

#include <ampkit/chat.h>

/* Requires a list at `key` of `example`, refuses a misspelt role, drops its messages' null values,
 * and joins a content that comes as parts of text. */
amp_status clean_messages(json_t *example, const char *key);

/* Gives the job the ids of two such lists in a row. Only the answers in the second are trained on.
 * `prompt` may be NULL. */
amp_status encode_conversation(const amp_chat_template *chat, const json_t *example, json_t *prompt,
                               json_t *completion, encode_job *job);

#endif
