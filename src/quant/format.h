/* The block-scaled formats. Each is a row of the table in format.c. */
#ifndef AMPKIT_QUANT_FORMAT_H
#define AMPKIT_QUANT_FORMAT_H

#include "formats/dtype.h"

#include <ampkit/quant.h>

typedef struct quant_format quant_format;

/* How a tensor is quantized. A side of the block that is 0 spans the tensor. */
typedef struct quant_scheme {
    const quant_format *format;
    amp_dtype dtype; /* of the codes */
    int64_t block_rows, block_cols;
    amp_scale_mode scale_mode;
    bool power_of_two_scales;
} quant_scheme;

/* What all blocks of a tensor share. */
typedef struct scale_context {
    const quant_scheme *scheme;
    float8_format element;
    float tensor_scale;
} scale_context;

struct quant_format {
    const char *name;
    amp_dtype code_dtypes[4]; /* the default first, and zeros after the last */
    amp_dtype scale_dtype;
    bool scale_divides;             /* else an element is its code times the scale */
    int64_t block_rows, block_cols; /* the defaults */

    /* Stores the scale of a block with that largest magnitude, and returns the factor that takes
     * the block's elements to their codes. */
    float (*choose_scale)(const scale_context *context, float amax, void *scale);
    float (*read_scale)(const void *scale);
    /* Optional: a second scale, from the whole tensor's largest magnitude. */
    float (*choose_tensor_scale)(float amax);
};

enum { FORMAT_FLOAT8, FORMAT_MXFP8, FORMAT_NVFP4, FORMAT_INT8, FORMAT_COUNT };

extern const quant_format quant_formats[FORMAT_COUNT];

/* NULL, with AMP_ERR_ARGUMENT, if there is none. */
const quant_format *quant_format_named(const char *call, const char *name);

/* Refuses a block, a dtype or an option that the format does not have. */
amp_status quant_scheme_check(const char *call, const quant_scheme *scheme);

/* The arithmetic of one code, with casts that saturate. */
float8_format element_format_of(amp_dtype dtype);

#endif
