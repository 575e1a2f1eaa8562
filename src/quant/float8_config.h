#ifndef AMPKIT_QUANT_FLOAT8_CONFIG_H
#define AMPKIT_QUANT_FLOAT8_CONFIG_H

#include "quant/recipe.h"

#include <ampkit/float8.h>

/* Reads and checks a caller's configuration, which may be NULL. */
amp_status float8_config_read(const char *call, recipe *ours, const amp_float8_config *theirs);

#endif
