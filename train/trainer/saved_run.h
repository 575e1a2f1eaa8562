/* A run's settings in a checkpoint's metadata. */
#ifndef AMPKIT_TRAIN_TRAINER_SAVED_RUN_H
#define AMPKIT_TRAIN_TRAINER_SAVED_RUN_H

#include "trainer/options.h"

/* Appends the key and the value to metadata, unless it has that setting already. */
amp_status add_setting(string_list *metadata, const char *name, const char *value);

/* The value in such metadata, or NULL. */
const char *find_setting(const string_list *metadata, const char *name);

#endif
