#include "data/text_cuts.h"

#include <ampkit/ampkit.h>

#include <string.h>

/* A cut is tried on the text round it: whole words and runs of spaces, between so many bytes on
 * each side. The limits keep the time linear for a text that has no cut. */
enum { LEAST_MARGIN = 256, MOST_MARGIN = 1 << 15, MOST_TRIES = 16 };

amp_list *encode_bare(const amp_tokenizer *tokenizer, const char *text, int64_t size)
{
    amp_encode_options options;
    amp_encode_options_init(&options, sizeof options);
    options.add_special_tokens = false;
    return amp_tokenizer_encode(tokenizer, text, size, &options);
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t';
}

/* The last place from `at` down, but above `floor`, where a run of spaces starts or ends; or 0. */
static int64_t edge_before(const char *text, int64_t at, int64_t floor)
{
    for (; at > max_int(floor, 0); at--)
        if (is_space(text[at - 1]) != is_space(text[at]))
            return at;
    return 0;
}

/* Sets the cut if the text that follows it changes none of the ids before it. */
static amp_status try_cut(const amp_tokenizer *tokenizer, const char *text, int64_t start,
                          int64_t at, int64_t end, text_cut *cut)
{
    amp_scope scope = amp_scope_begin();
    amp_tensor *before = amp_list_find(encode_bare(tokenizer, text + start, at - start), "tokens");
    amp_tensor *both = amp_list_find(encode_bare(tokenizer, text + start, end - start), "tokens");
    int64_t count = amp_tensor_numel(before);
    if (count > 0 && count < amp_tensor_numel(both) &&
        memcmp(amp_tensor_data(before), amp_tensor_data(both), (size_t)count * sizeof(int64_t)) ==
            0)
        *cut = (text_cut){at, start, count};
    return amp_scope_end(scope);
}

amp_status find_cut(const amp_tokenizer *tokenizer, const char *text, int64_t from, int64_t size,
                    text_cut *cut)
{
    *cut = (text_cut){0};
    int64_t end = edge_before(text, size - 1, from), at = end - LEAST_MARGIN;
    for (int tries = 0; tries < MOST_TRIES && cut->at == 0; tries++, at--) {
        at = edge_before(text, at, max_int(from, end - MOST_MARGIN));
        int64_t start = edge_before(text, at - LEAST_MARGIN, at - MOST_MARGIN);
        if (start == 0)
            break;
        TRY(try_cut(tokenizer, text, start, at, end, cut));
    }
    return AMP_OK;
}
