/* IDX, the format of MNIST and its kin: two zero bytes, an element type, the number of
 * dimensions, their sizes, then the elements, all big-endian. Only integers are read.
 *
 * Reading has two stages, so that headers can be compared before any data is loaded.
 * Each error names the file. */
#ifndef AMPKIT_TRAIN_DATA_IDX_H
#define AMPKIT_TRAIN_DATA_IDX_H

#include "base/support.h"

#include <ampkit/files.h>

enum { IDX_MAX_DIMS = 4 };

typedef struct idx_file {
    const char *path;   /* borrowed */
    amp_stream *stream; /* the scope of idx_open() owns it */
    int element_size;   /* 1 for unsigned bytes; 2 or 4 for signed integers */
    int ndim;
    int64_t shape[IDX_MAX_DIMS];
    int64_t bytes; /* of all elements */
    uint8_t *data;
} idx_file;

/* Reads the header of a plain or gzipped file. A scope must be open until idx_load() is done. */
amp_status idx_open(idx_file *file, const char *path);

/* Reads the elements. Memory grows with what arrives, whatever the header claims. */
amp_status idx_load(idx_file *file);

int64_t idx_element(const idx_file *file, int64_t index);

/* Also after a failure, and for a zeroed struct. */
void idx_close(idx_file *file);

#endif
