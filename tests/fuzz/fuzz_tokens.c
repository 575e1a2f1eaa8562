/* Any bytes as a text or a token file, gzipped or not. */
#include "batches.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file("file", data, size);
    open_and_check(path, amp_tokenizer_none(), "text");
    open_and_check(path, amp_tokenizer_none(), "bytes");
    open_and_check(path, amp_tokenizer_none(), "uint16");
    return 0;
}
