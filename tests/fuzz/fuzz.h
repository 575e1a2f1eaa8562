/* What the libFuzzer targets share. */
#ifndef AMPKIT_TESTS_FUZZ_H
#define AMPKIT_TESTS_FUZZ_H

#include <ampkit/ampkit.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes a file in a folder of the process's own. The path lasts until the next call. */
const char *fuzz_file(const char *name, const void *data, size_t size);

/* Aborts otherwise, which libFuzzer reports with the input. */
#define fuzz_require(holds) fuzz_check(holds, #holds)
void fuzz_check(bool holds, const char *text);

#endif
