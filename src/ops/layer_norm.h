#ifndef AMPKIT_OPS_LAYER_NORM_H
#define AMPKIT_OPS_LAYER_NORM_H

#include "tensor/shape.h"

/* Checks the arguments that a norm's op and its layer share, and copies the shape. */
amp_status norm_read_arguments(const char *call, tensor_shape *shape, const int64_t *dims,
                               int32_t ndim, double eps);

#endif
