/* Any bytes as a text or a token file. */
#include "data/tokens.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    token_array tokens;
    if (!tokens_parse(&tokens, data, (int64_t)size, "file"))
        return 0;
    fuzz_require(tokens.data + tokens.count * tokens.width == data + size);
    bool in_range = true;
    for (int64_t i = 0; i < tokens.count; i++)
        in_range =
            in_range && token_at(&tokens, i) >= 0 && token_at(&tokens, i) < tokens.vocabulary;
    fuzz_require(tokens_check(&tokens, tokens.vocabulary, "file") == in_range);
    return 0;
}
