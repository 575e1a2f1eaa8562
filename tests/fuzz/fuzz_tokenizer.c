/* Any bytes as a tokenizer.json that is also its own configuration; or, unless they start with a
 * brace, their first line as a pattern. What is read then encodes and decodes them. */
#include "fuzz.h"

#include <ampkit/tokenizer.h>

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static amp_tokenizer *splitting_at(const char *text)
{
    json_t *json = json_pack("{s{ss s{ss%} ss} s{s{sisi} s[s]}}", "pre_tokenizer", "type", "Split",
                             "pattern", "Regex", text, strcspn(text, "\n"), "behavior",
                             "MergedWithNext", "model", "vocab", "a", 0, "aa", 1, "merges", "a a");
    char *file = json_dumps(json, 0);
    amp_tokenizer *tokenizer = amp_tokenizer_new(file, NULL);
    json_decref(json);
    free(file);
    return tokenizer;
}

static void check_decoding(amp_tokenizer *tokenizer, const int64_t *tokens, int64_t count)
{
    amp_text *whole = amp_tokenizer_decode(tokenizer, tokens, count, false);
    amp_decoder *decoder = amp_decoder_new(tokenizer, false);
    fuzz_require(whole && decoder);
    int64_t done = 0;
    for (int64_t i = 0; i <= count; i++) {
        amp_text *piece =
            i < count ? amp_decoder_push(decoder, tokens[i]) : amp_decoder_finish(decoder);
        int64_t size = amp_text_size(piece);
        fuzz_require(size >= 0 && done + size <= amp_text_size(whole));
        fuzz_require(memcmp(amp_text_data(whole) + done, amp_text_data(piece), (size_t)size) == 0);
        json_t *valid = json_stringn(amp_text_data(piece), (size_t)size);
        fuzz_require(valid);
        json_decref(valid);
        done += size;
    }
    fuzz_require(done == amp_text_size(whole));
}

static void check_encoding(amp_tokenizer *tokenizer, const char *text, int64_t size)
{
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.with_offsets = true;
    amp_list *plain = amp_tokenizer_encode(tokenizer, text, size, NULL);
    amp_list *placed = amp_tokenizer_encode(tokenizer, text, size, &options);
    amp_error_clear();
    if (!plain || !placed)
        return;
    amp_tokenizer_info info;
    amp_tokenizer_get_info(tokenizer, &info, sizeof info);
    int64_t count = amp_tensor_numel(amp_list_find(plain, "tokens"));
    fuzz_require(amp_tensor_numel(amp_list_find(placed, "offsets")) == 2 * count);
    const int64_t *tokens = amp_tensor_data(amp_list_find(plain, "tokens"));
    const int64_t *again = amp_tensor_data(amp_list_find(placed, "tokens"));
    const int64_t *offsets = amp_tensor_data(amp_list_find(placed, "offsets"));
    bool holds = true;
    for (int64_t i = 0; i < count; i++)
        holds = holds && tokens[i] == again[i] && tokens[i] >= 0 && tokens[i] < info.vocabulary &&
                offsets[2 * i] >= 0 && offsets[2 * i] <= offsets[2 * i + 1] &&
                offsets[2 * i + 1] <= size;
    fuzz_require(holds);
    check_decoding(tokenizer, tokens, count < 32 ? count : 32);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char sample[] =
        " aab ab [x] ba<s>e\xCC\x81\xCC\xA3 \xEF\xB7\xBA 11\0\xF0\x9F\x99\x82's\n ";
    char *text = strndup((const char *)data, size);
    amp_scope scope = amp_scope_begin();
    amp_tokenizer *tokenizer = text[0] == '{' ? amp_tokenizer_new(text, text) : splitting_at(text);
    if (tokenizer) {
        int64_t tokens[24] = {0};
        for (size_t i = 0; i < 24; i++)
            tokens[i] = data[i * size / 24] % 16;
        check_decoding(tokenizer, tokens, 24);
        check_encoding(tokenizer, sample, sizeof sample - 1);
        check_encoding(tokenizer, (const char *)data, (int64_t)size);
    }
    amp_scope_end(scope);
    free(text);
    return 0;
}
