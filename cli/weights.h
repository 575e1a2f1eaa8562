/* --weights: the type that the weights and the optimizer's state are kept in. */
#ifndef AMPKIT_CLI_WEIGHTS_H
#define AMPKIT_CLI_WEIGHTS_H

#include "settings.h"

#include <ampkit/optim.h>

/* Reads the flag, once the precision is known. */
bool weights_read_flag(run_settings *settings);

/* What the flags say of the optimizer, for a model to add to. */
amp_optimizer_options weights_optimizer_options(const run_settings *settings);

/* Has the optimizer round as the flag says, whatever a resumed file said. */
bool weights_set_rounding(const run_settings *settings, amp_optimizer *optimizer);

#endif
