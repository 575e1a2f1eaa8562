/* What this process has learnt of each revision, so that its calls agree and ask the hub once. */
#ifndef AMPKIT_TRAIN_HUB_PINS_H
#define AMPKIT_TRAIN_HUB_PINS_H

#include "hub/repo.h"

typedef struct hub_pin {
    char commit[SHA1_DIGITS + 1];
    int32_t parts; /* those that need no more requests, once the cache has them */
} hub_pin;

/* All zeros for a revision that is new. */
hub_pin hub_pin_find(const hub_repo *repo);

/* Pins the repo's commit, and adds to its parts. */
amp_status hub_pin_add(const hub_repo *repo, int32_t parts);

#endif
