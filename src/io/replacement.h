/* Writing a file so that its path always holds the old contents or the new, whole. */
#ifndef AMPKIT_IO_REPLACEMENT_H
#define AMPKIT_IO_REPLACEMENT_H

#include <ampkit/core.h>

#include <limits.h>

typedef struct replacement {
    const char *path;      /* as the caller spelled it; borrowed */
    char target[PATH_MAX]; /* the same, past any symbolic link */
    int folder, descriptor;
    char temporary_name[64]; /* in the folder; empty while the new file has no name */
} replacement;

amp_status replacement_begin(replacement *self, const char *path);
amp_status replacement_write(const replacement *self, const void *data, int64_t bytes);

/* Syncs the new file, puts it in place, and syncs the folder. */
amp_status replacement_commit(replacement *self);

/* Follows every begin. Discards what was not committed. */
void replacement_end(replacement *self);

#endif
