#include "idx_files.h"

#include <stdio.h>

#include <zlib.h>

static file_bytes buffer;

file_bytes *idx_append(file_bytes *file, int64_t value, int size)
{
    assert_true(file->length + (size_t)size <= sizeof file->bytes);
    while (size-- > 0)
        file->bytes[file->length++] = (uint8_t)((uint64_t)value >> 8 * size);
    return file;
}

file_bytes *idx_header(int type, const int64_t *shape, int32_t ndim)
{
    buffer.length = 0;
    idx_append(&buffer, type << 8 | ndim, 4);
    for (int32_t dim = 0; dim < ndim; dim++)
        idx_append(&buffer, shape[dim], 4);
    return &buffer;
}

file_bytes *idx_images(int count, int rows, int columns)
{
    file_bytes *file = idx_header(UBYTE, AMP_DIMS(count, rows, columns));
    uint32_t noise = (uint32_t)count;
    for (int i = 0; i < count; i++) {
        for (int pixel = 0; pixel < rows * columns; pixel++) {
            noise = noise * 1664525 + 1013904223;
            idx_append(file, (pixel == i % CLASSES ? 192 : 0) + (noise >> 26), 1);
        }
    }
    return file;
}

file_bytes *idx_labels(int count)
{
    file_bytes *file = idx_header(UBYTE, AMP_DIMS(count));
    for (int i = 0; i < count; i++)
        idx_append(file, i % CLASSES, 1);
    return file;
}

static void write_with_zlib(const char *path, const char *mode, const file_bytes *file)
{
    gzFile stream = gzopen(path, mode);
    assert_non_null(stream);
    assert_int_equal(gzwrite(stream, file->bytes, (unsigned)file->length), file->length);
    assert_int_equal(gzclose(stream), Z_OK);
}

void write_plain(const char *path, const file_bytes *file)
{
    write_with_zlib(path, "wbT", file); /* T for transparent */
}

void write_gzip(const char *path, const file_bytes *file)
{
    write_with_zlib(path, "wb", file);
}

file_bytes *read_back(const char *path)
{
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    buffer.length = fread(buffer.bytes, 1, sizeof buffer.bytes, stream);
    fclose(stream);
    return &buffer;
}

int enter_data_set(void **state)
{
    if (enter_new_folder(state) != 0)
        return -1;
    write_plain(TRAIN_IMAGES, idx_images(TRAIN_COUNT, ROWS, COLUMNS));
    write_plain(TRAIN_LABELS, idx_labels(TRAIN_COUNT));
    write_plain(TEST_IMAGES, idx_images(TEST_COUNT, ROWS, COLUMNS));
    write_plain(TEST_LABELS, idx_labels(TEST_COUNT));
    return 0;
}
