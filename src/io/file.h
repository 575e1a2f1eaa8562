/* Reading files, and errors that name them. */
#ifndef AMPKIT_IO_FILE_H
#define AMPKIT_IO_FILE_H

#include "base/error.h"

#include <limits.h>

/* Records "path: message", and gives `code`. */
#define FILE_FAIL(code, path, ...) (file_record_error(code, path, __VA_ARGS__), (code))

/* The same for a system call that has just failed: "path: action: errno's text". */
#define SYSTEM_FAIL(path, action) (file_record_errno(path, action), AMP_ERR_IO)

void file_record_error(amp_status code, const char *path, const char *format, ...) PRINTF_LIKE(3);
void file_record_errno(const char *path, const char *action);

/* The path, or its end if it would crowd the cause out of a message. */
const char *path_for_message(const char *path);

/* "folder/name" for the caller to free, or NULL. */
char *path_join(const char *folder, const char *name);

/* The folder that `path` is in, likewise. */
char *path_folder(const char *path);

/* The name in that folder, borrowed. */
const char *path_name(const char *path);

/* Where a write to `path` would go: past any symbolic links, even to a file that is yet to be. */
amp_status path_follow_links(const char *path, char target[PATH_MAX]);

/* Fails if contents that begin with these bytes are a Git LFS pointer. */
amp_status refuse_lfs_pointer(const char *path, const void *start, int64_t size);

typedef struct input_file {
    char *path; /* NULL unless it is open */
    int descriptor;
    int64_t size;
} input_file;

/* Refuses all but a regular file that is neither empty nor a Git LFS pointer. Close it even
 * after a failure. */
amp_status input_open(input_file *file, const char *path);
amp_status input_read(const input_file *file, int64_t offset, void *data, int64_t bytes);
void input_close(input_file *file);

#endif
