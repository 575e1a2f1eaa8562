/* The precisions that a run can have. */
#ifndef AMPKIT_CLI_PRECISION_H
#define AMPKIT_CLI_PRECISION_H

#include <ampkit/dtype.h>

typedef struct precision_def {
    const char *name;
    amp_dtype autocast; /* AMP_DTYPE_DEFAULT for none */
    bool needs_scaler;
    bool has_float8_layers;
} precision_def;

/* fp32 comes first. */
extern const precision_def precisions[];

/* NULL past the last. */
const char *precision_name(int index);

/* The first that autocasts to `dtype`; fp32 if none does. */
const precision_def *precision_for(amp_dtype dtype);

#endif
