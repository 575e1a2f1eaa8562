/* Finding a row of a table by the name that a user gave. */
#ifndef AMPKIT_QUANT_NAMES_H
#define AMPKIT_QUANT_NAMES_H

#include <stdint.h>

/* The index for which `name_of` gives `name`; it gives NULL past the last. If there is none: -1,
 * with an AMP_ERR_ARGUMENT that lists the names of that `kind`. */
int32_t name_find(const char *call, const char *kind, const char *name,
                  const char *(*name_of)(int32_t index));

#endif
