/* Checking --save and --report before any work is done that could be lost. */
#ifndef AMPKIT_CLI_OUTPUT_PATHS_H
#define AMPKIT_CLI_OUTPUT_PATHS_H

#include "settings.h"

/* Keeps other runs from the paths until the innermost scope ends. Fails if one cannot be written,
 * is in use, or holds a file that this run may not replace. */
bool output_paths_claim(const run_settings *settings);

#endif
