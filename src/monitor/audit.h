#ifndef AMPKIT_MONITOR_AUDIT_H
#define AMPKIT_MONITOR_AUDIT_H

#include "monitor/trial.h"
#include "nn/module.h"

/* A module that has ops of its own in low precision. */
typedef struct ranked_module {
    int64_t module_index;
    /* Its ops are in low precision only because their inputs are, like an activation. */
    bool only_follows;
    bool has_recipe;
    trial_errors errors; /* with those ops alone in low precision */
} ranked_module;

/* A fix that the audit proposes: modules to override, so that the errors are within a limit. Each
 * array has room for every module, and one more. */
typedef struct audit_fix {
    bool drops_recipes; /* else it pins them to float32 */
    double limit;
    int64_t *chosen;
    pinning *pins;
    const char **paths;
    int64_t count;
    trial_errors errors; /* with it */
} audit_fix;

struct amp_audit {
    object object;
    outline outline;
    amp_dtype dtype;
    const char *recipe; /* of its layers, or "quantized" if they differ; NULL if there is none */
    double tolerance;
    trial_errors before, without_recipes;
    ranked_module *ranking; /* the worst first */
    int64_t ranked_count;
    audit_fix overrides, unquantized;

    char *summary, *json;
};

static inline bool audit_accepts(const amp_audit *self, trial_errors errors)
{
    return worse_error(errors) <= self->tolerance;
}

/* ---- audit_fix.c ---- */

amp_status audit_fix_init(audit_fix *self, const outline *model);
void audit_fix_destroy(audit_fix *self);

/* Chooses both fixes, once the modules are ranked. */
amp_status audit_choose_fixes(amp_audit *self, trial_setup *trial);

static inline pinning audit_pin(const amp_audit *self, int64_t index, amp_policy policy)
{
    amp_module *module = self->outline.modules[index].module;
    return (pinning){module, module->def.name, .policy = policy};
}

/* ---- audit_results.c ---- */

/* Sets the summary and the JSON. */
amp_status audit_describe(amp_audit *self);

#endif
