/* Any bytes as a chat template. After a NUL, the rest are the messages. */
#include "../train/small_tokenizer.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char conversation[] =
    "[{\"role\":\"system\",\"content\":\"é\"},{\"role\":\"user\",\"content\":\" a b\\n\"},"
    "{\"role\":\"assistant\",\"content\":\"<think>ß</think>ab\",\"data\":{\"a\":[1,0.5,null]}},"
    "{\"role\":\"user\",\"content\":\"\"},{\"role\":\"assistant\",\"content\":\"\"}]";

static void check(const amp_tokenizer *tokenizer, const amp_chat_template *chat,
                  const char *messages)
{
    amp_text *text = amp_chat_render(chat, messages, NULL);
    if (!text || amp_text_size(text) > 1 << 14)
        return;
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.add_special_tokens = false;
    /* This fails unless the text is UTF-8. */
    amp_list *plain =
        amp_tokenizer_encode(tokenizer, amp_text_data(text), amp_text_size(text), &options);
    fuzz_require(plain != NULL);
    amp_list *marked = amp_chat_encode(chat, messages, NULL);
    fuzz_require(!marked || amp_tensor_numel(amp_list_find(marked, "trained")) ==
                                amp_tensor_numel(amp_list_find(marked, "tokens")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static amp_tokenizer *tokenizer;
    if (!tokenizer)
        tokenizer = small_tokenizer();
    char *source = calloc(size + 1, 1);
    if (!source)
        return 0;
    memcpy(source, data, size);
    amp_scope scope = amp_scope_begin();
    size_t length = strlen(source);
    check(tokenizer, amp_chat_template_new(tokenizer, source),
          length < size ? source + length + 1 : conversation);
    amp_scope_end(scope);
    free(source);
    return 0;
}
