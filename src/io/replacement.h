/* Writing a file so that its path always holds the old contents or the new, whole. */
#ifndef AMPKIT_IO_REPLACEMENT_H
#define AMPKIT_IO_REPLACEMENT_H

#include "base/object.h"

#include <ampkit/files.h>

#include <limits.h>

struct amp_replacement {
    object object;
    char *path;            /* as the caller spelled it */
    char target[PATH_MAX]; /* the same, past any symbolic link */
    int folder, descriptor;
    char temporary_name[64]; /* in the folder; empty while the new file has no name */
    int64_t size;            /* so far */
    bool is_closed;          /* by a commit, or by a write that failed */
};

#endif
