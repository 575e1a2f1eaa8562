/* Finding IDX files under the names and layouts that their distributors use. */
#ifndef AMPKIT_CLI_IDX_FOLDER_H
#define AMPKIT_CLI_IDX_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Fails unless `folder` is one that can be searched. */
bool idx_folder_check(const char *folder);

/* Finds the file usually named <split>-<content>-idx<ndim>-ubyte, or fails. */
bool idx_folder_find(const char *folder, const char *split, const char *content, int ndim,
                     char path[PATH_MAX]);

#endif
