/* Small image data sets, valid or broken, written into the working directory. */
#ifndef AMPKIT_TESTS_IDX_FILES_H
#define AMPKIT_TESTS_IDX_FILES_H

#include "support/check.h"
#include "support/folder.h"

#define TRAIN_IMAGES "train-images-idx3-ubyte"
#define TRAIN_LABELS "train-labels-idx1-ubyte"
#define TEST_IMAGES "t10k-images-idx3-ubyte"
#define TEST_LABELS "t10k-labels-idx1-ubyte"

/* The flags of a quick run on the working directory. */
#define SMALL_MLP "--model mlp --data . --width 32 --batch-size 16"

enum { TRAIN_COUNT = 100, TEST_COUNT = 30, ROWS = 3, COLUMNS = 5, CLASSES = 4 };
enum { UBYTE = 0x08, SHORT = 0x0b, INT = 0x0c, FLOAT = 0x0d };

typedef struct file_bytes {
    size_t length;
    uint8_t bytes[1 << 18];
} file_bytes;

/* These build a file in one shared buffer. */
file_bytes *idx_header(int type, const int64_t *shape, int32_t ndim);
file_bytes *idx_append(file_bytes *file, int64_t value, int size);

/* Example i is of class i % CLASSES, and that pixel is its one bright one. */
file_bytes *idx_images(int count, int rows, int columns);
file_bytes *idx_labels(int count);

void write_plain(const char *path, const file_bytes *file);
void write_gzip(const char *path, const file_bytes *file);
file_bytes *read_back(const char *path);

/* A test that runs in a new working directory, which holds a valid data set. */
#define TEST_WITH_DATA(name) cmocka_unit_test_setup_teardown(name, enter_data_set, leave_new_folder)
int enter_data_set(void **state);

#endif
