#ifndef AMPKIT_TRAIN_BASE_PRECISION_H
#define AMPKIT_TRAIN_BASE_PRECISION_H

#include <ampkit/precision.h>

/* Opens the precision's autocast region, which for fp32 switches autocast off. It ends with
 * amp_autocast_end(), or with the scope. */
amp_status precision_begin(const amp_precision_info *precision, const char *device);

#endif
