/* The user's callback for all-reducing a scaler's found_inf flag among processes. */
#ifndef AMPKIT_RAW_REDUCTION_H
#define AMPKIT_RAW_REDUCTION_H

#include <ampkit/raw.h>

/* Runs the options' callback, if there is one. It cannot clear an overflow that was found locally,
 * and its failure counts as an overflow. */
amp_status reduce_overflow(const char *call, const amp_scaler_options *options, bool *overflow);

#endif
