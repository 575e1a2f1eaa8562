#ifndef AMPKIT_QUANT_FLOAT8_QUANTIZE_H
#define AMPKIT_QUANT_FLOAT8_QUANTIZE_H

#include "dispatch/op.h"

#include <ampkit/float8.h>

/* Its attributes are an amp_float8_quantize_options, and its outputs the values and the scales. */
extern const op_def float8_quantize_op;

/* The shape of the scales of a tensor that has one for each row, each column, both or neither. */
tensor_shape scales_shape(const tensor_shape *values, bool per_row, bool per_col);

#endif
