/* Finding IDX files under the names and layouts that their distributors use. */
#ifndef AMPKIT_TRAIN_DATA_IDX_FOLDER_H
#define AMPKIT_TRAIN_DATA_IDX_FOLDER_H

#include "base/support.h"

#include <limits.h>

/* Fails unless `folder` is one that can be searched. */
amp_status idx_folder_check(const char *folder);

/* Whether it has any of an image data set's four files. */
bool idx_folder_has_files(const char *folder);

/* Finds the file usually named <split>-<content>-idx<ndim>-ubyte, or fails. */
amp_status idx_folder_find(const char *folder, const char *split, const char *content, int ndim,
                           char path[PATH_MAX]);

#endif
