/* Class labels in host memory. */
#ifndef AMPKIT_DEVICE_LABELS_H
#define AMPKIT_DEVICE_LABELS_H

#include <ampkit/core.h>

/* AMP_ERR_INDEX unless each is a class or is `ignored`. */
amp_status labels_check(const char *call, const int64_t *labels, int64_t count, int64_t classes,
                        int64_t ignored);

#endif
