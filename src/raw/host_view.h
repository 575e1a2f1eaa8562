/* Checks on a strided array in the caller's own memory. */
#ifndef AMPKIT_RAW_HOST_VIEW_H
#define AMPKIT_RAW_HOST_VIEW_H

#include <ampkit/raw.h>

typedef struct host_view {
    void *data;
    amp_dtype dtype;
    int32_t ndim;
    const int64_t *shape, *strides;
} host_view;

/* As host_array_check(), for all that the strides reach. */
amp_status host_view_check(const char *call, const char *name, host_view view);

/* Whether two positions of a checked view may share an element. */
bool host_view_overlaps_itself(host_view view);

#endif
