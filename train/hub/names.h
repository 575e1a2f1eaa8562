/* Checks of all that goes into a path of the cache, whether from the user or from the hub. */
#ifndef AMPKIT_TRAIN_HUB_NAMES_H
#define AMPKIT_TRAIN_HUB_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* "model" or "owner/model" by the hub's rules, and not with a file's extension. */
bool hub_is_model_name(const char *name);

/* A branch or a tag, which may have slashes, or a commit. */
bool hub_is_revision(const char *revision);

/* A safetensors file with no folder. False for NULL. */
bool hub_is_shard_name(const char *name);

/* Just so many lowercase hexadecimal digits. */
bool hub_is_hash(const char *text, size_t digits);

#endif
