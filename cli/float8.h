/* What --precision fp8 adds to a run. */
#ifndef AMPKIT_CLI_FLOAT8_H
#define AMPKIT_CLI_FLOAT8_H

#include "settings.h"

/* Reads the float8 flags, once --precision has been read if it was given. They imply fp8. */
bool float8_read_flags(run_settings *settings);

/* Takes them out, for a run in another precision. */
void float8_drop_flags(flag_values *values);

/* Converts all of the network's linear layers but the last, if the run is in float8. */
void float8_convert_network(const run_settings *settings, amp_module *network);

#endif
