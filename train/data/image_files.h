/* The four IDX files of an image data set, found in a folder and checked against each other. */
#ifndef AMPKIT_TRAIN_DATA_IMAGE_FILES_H
#define AMPKIT_TRAIN_DATA_IMAGE_FILES_H

#include "data/idx.h"

#include <limits.h>

typedef struct image_split {
    char images_path[PATH_MAX], labels_path[PATH_MAX];
    idx_file images, labels;
    int64_t count;
} image_split;

typedef struct image_files {
    image_split train, test;
    int64_t pixels; /* bytes in one image */
    int64_t classes;
} image_files;

/* Fills in a zeroed struct, which must be closed whether or not this succeeds. */
amp_status image_files_load(image_files *files, const char *folder);

void image_files_close(image_files *files);

#endif
