/* --export and --export-adapter, for the commands that take them. */
#ifndef AMPKIT_CLI_COMMANDS_EXPORT_H
#define AMPKIT_CLI_COMMANDS_EXPORT_H

#include "arguments/settings.h"

static inline bool wants_export(const flag_values *values)
{
    return values->of[FLAG_EXPORT] || values->of[FLAG_EXPORT_ADAPTER];
}

/* Refuses, before any work, an export that would fail. */
bool exports_check(const settings *run);

/* And one that would leave adapters without their base. */
bool exports_check_base(const settings *run, const amp_model *model);

bool exports_write(const settings *run, amp_model *model);

#endif
