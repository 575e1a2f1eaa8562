/* The user's own way to share a scaler's verdict among processes. */
#ifndef AMPKIT_RAW_REDUCTION_H
#define AMPKIT_RAW_REDUCTION_H

#include <ampkit/raw.h>

/* Runs the options' callback, if there is one. An overflow that was found here stands whatever it
 * says, and its failure counts as one. */
amp_status reduce_overflow(const char *call, const amp_scaler_options *options, bool *overflow);

#endif
