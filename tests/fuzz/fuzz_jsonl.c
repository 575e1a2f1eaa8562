/* Any bytes as JSONL, or as whatever they seem to be, with a tokenizer and its chat template. */
#include "batches.h"
#include "train/small_tokenizer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static amp_tokenizer *tokenizer;
    if (!tokenizer)
        tokenizer = small_tokenizer();
    fuzz_require(tokenizer);
    open_and_check(fuzz_file("file", data, size), tokenizer, NULL);
    return 0;
}
