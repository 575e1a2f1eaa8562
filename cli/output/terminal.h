#ifndef AMPKIT_CLI_OUTPUT_TERMINAL_H
#define AMPKIT_CLI_OUTPUT_TERMINAL_H

#include <stdint.h>

/* A copy of `bytes` of text that is safe for a terminal: without carriage returns, and with '?' for
 * the other control characters but newlines and tabs. The caller frees it; NULL without memory. */
char *terminal_text(const char *text, int64_t bytes);

#endif
