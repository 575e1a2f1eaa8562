/* The environment variables that Hugging Face's clients share. */
#ifndef AMPKIT_TRAIN_HUB_SETTINGS_H
#define AMPKIT_TRAIN_HUB_SETTINGS_H

#include "base/folders.h"

enum { HUB_SETTING_BYTES = 2048 };

typedef struct hub_settings {
    file_path cache;                  /* absolute */
    char endpoint[HUB_SETTING_BYTES]; /* with no slash at its end */
    char token[HUB_SETTING_BYTES];    /* empty for none */
    bool offline;
    long lookup_timeout, download_timeout; /* in seconds */
} hub_settings;

amp_status hub_settings_read(hub_settings *self);

#endif
