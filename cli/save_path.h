/* Judging --save and --report before any work is done that could be lost. */
#ifndef AMPKIT_CLI_SAVE_PATH_H
#define AMPKIT_CLI_SAVE_PATH_H

#include "settings.h"

/* Fails if the path cannot be written, or if a save would destroy data or first weights. */
bool save_path_check(const run_settings *settings);

/* The same for the report, which must not replace a saved run either. */
bool report_path_check(const run_settings *settings);

#endif
