/* Any bytes as a text or a token file, gzipped or not. */
#include "data/tokens.h"
#include "fuzz.h"

static void parse(amp_file *file, const bare_format *format)
{
    token_array tokens;
    if (!file || !tokens_parse(&tokens, file, format, "file"))
        return;
    fuzz_require(tokens.data + tokens.count * tokens.width ==
                 (const uint8_t *)amp_file_data(file) + amp_file_size(file));
    bool in_range = true;
    for (int64_t i = 0; i < tokens.count; i++)
        in_range =
            in_range && token_at(&tokens, i) >= 0 && token_at(&tokens, i) < tokens.vocabulary;
    fuzz_require(tokens_check(&tokens, tokens.vocabulary, "file") == in_range);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("file", data, size);
    for (int i = 0; bare_format_name(i); i++) {
        amp_file *file = amp_file_read(path, 1 << 16);
        parse(file, &bare_formats[i]);
        amp_release(file);
    }
    return 0;
}
