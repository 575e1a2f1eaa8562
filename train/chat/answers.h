/* Which tokens of a rendered conversation are the assistant's answers. */
#ifndef AMPKIT_TRAIN_CHAT_ANSWERS_H
#define AMPKIT_TRAIN_CHAT_ANSWERS_H

#include "chat/conversation.h"

#include <ampkit/tokenizer.h>

/* The list that amp_chat_encode() returns, for `text`, whose origins are tracked. It belongs to the
 * innermost scope. */
amp_list *encode_with_answers(sandbox *box, const conversation *chat, string text,
                              const amp_tokenizer *tokenizer);

#endif
