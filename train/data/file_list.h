/* The files that a path stands for. */
#ifndef AMPKIT_TRAIN_DATA_FILE_LIST_H
#define AMPKIT_TRAIN_DATA_FILE_LIST_H

#include "base/support.h"

typedef struct file_list {
    char **paths;
    int64_t count, capacity;
} file_list;

/* Fills in a zeroed list, to be freed even after an error: `path` itself, or all that is under a
 * folder but hidden and empty files, in the order of the paths' bytes. Never empty. */
amp_status file_list_find(file_list *files, const char *path);

/* Refuses validation data at `path` that is a part of the training data in `folder`. */
amp_status refuse_if_read_with(const char *path, const char *folder);

void file_list_free(file_list *files);

#endif
