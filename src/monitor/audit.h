#ifndef AMPKIT_MONITOR_AUDIT_H
#define AMPKIT_MONITOR_AUDIT_H

#include "monitor/trial.h"

/* A module that has ops of its own in low precision. */
typedef struct ranked_module {
    int64_t place;
    bool only_follows;   /* its ops are low because their inputs are, as an activation's */
    trial_errors errors; /* with those ops alone in low precision */
} ranked_module;

struct amp_audit {
    object object;
    outline outline;
    amp_dtype dtype;
    bool has_float8;
    double tolerance;
    trial_errors before, after;
    ranked_module *ranking; /* the worst first */
    int64_t ranked_count;

    /* The overrides. Each array has room for every place, and one more. */
    int64_t *chosen;
    pinning *pins;
    const char **paths;
    int64_t chosen_count;

    char *summary, *json;
};

static inline bool audit_accepts(const amp_audit *self, trial_errors errors)
{
    return worse_error(errors) <= self->tolerance;
}

/* Sets the summary and the JSON. */
amp_status audit_describe(amp_audit *self);

#endif
