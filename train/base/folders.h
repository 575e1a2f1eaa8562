/* Paths and folders. */
#ifndef AMPKIT_TRAIN_BASE_FOLDERS_H
#define AMPKIT_TRAIN_BASE_FOLDERS_H

#include "base/support.h"

#include <limits.h>

/* A path by value. One that does not fit is left a byte too long for any system call to take. */
typedef struct file_path {
    char text[PATH_MAX + 1];
} file_path;

file_path format_path(const char *format, ...) PRINTF_LIKE(1);

/* The path up to its last slash, or ".". */
file_path parent_folder(const char *path);

/* These follow symbolic links. `other_path` may be NULL. */
bool is_regular_file(const char *path);
bool is_folder(const char *path);
bool is_same_file(const char *path, const char *other_path);

/* Makes a folder and those above it, where they are missing. */
amp_status make_folders(const char *path);

/* Records AMP_ERR_IO as "PATH: WHAT: " and errno's text. */
#define FAIL_ERRNO(path, what) (record_errno(path, what), AMP_ERR_IO)

void record_errno(const char *path, const char *what);

#endif
