/* What a precision with a recipe for linear layers adds to a run. */
#ifndef AMPKIT_CLI_RECIPE_H
#define AMPKIT_CLI_RECIPE_H

#include "settings.h"

/* Reads the recipe's flags, once --precision has been read if it was given. Float8's imply fp8. */
bool recipe_read_flags(run_settings *settings);

/* Takes out those that a run in `precision`, which may be NULL, has no use for. */
void recipe_drop_flags(flag_values *values, const precision_def *precision);

/* Converts the network's linear layers, if the run has a recipe. */
bool recipe_convert_network(const run_settings *settings, amp_module *network);

#endif
