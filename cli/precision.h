/* The precisions that a run can have. */
#ifndef AMPKIT_CLI_PRECISION_H
#define AMPKIT_CLI_PRECISION_H

#include <ampkit/dtype.h>

typedef struct precision_def {
    const char *name;
    amp_dtype autocast; /* AMP_DTYPE_DEFAULT for none */
    bool needs_scaler;
    bool has_recipe; /* for linear layers: the one of its name, or that of the fp8 flags */
    bool takes_fp8_flags;
    bool is_int8;      /* and so the last layer has the recipe too */
    bool only_by_name; /* compare leaves it out unless it is asked for */
} precision_def;

/* fp32 comes first. */
extern const precision_def precisions[];

/* NULL past the last. */
const char *precision_name(int index);

/* NULL if there is none. */
const precision_def *precision_named(const char *name);

/* The first that autocasts to `dtype`; fp32 if none does. */
const precision_def *precision_for(amp_dtype dtype);

#endif
