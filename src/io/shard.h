/* One open safetensors file, whose header has been checked against its size. */
#ifndef AMPKIT_IO_SHARD_H
#define AMPKIT_IO_SHARD_H

#include "io/file.h"
#include "tensor/shape.h"

#include <jansson.h>
#include <stdatomic.h>

/* Its pointers are borrowed from the shard. */
typedef struct stored_tensor {
    const input_file *file;
    const char *name, *dtype_name;
    const json_t *shape; /* sizes that are not negative, whose product does not overflow */
    int64_t begin, end;  /* in the file */
} stored_tensor;

/* Tensors, sorted by name. */
typedef struct catalog {
    stored_tensor *tensors;
    int64_t count;
} catalog;

void catalog_sort(catalog *self);

/* NULL, with no error, if there is none. */
const stored_tensor *catalog_find(const catalog *self, const char *name);

typedef struct shard {
    input_file file;
    json_t *header;
    catalog contents;
    const char **metadata; /* key, value, ..., NULL */
    atomic_bool is_verified;
} shard;

/* The shard starts zeroed and must not move. Close it even after a failure. */
amp_status shard_open(shard *self, const char *path);
void shard_close(shard *self);

/* AMP_ERR_FORMAT if it carries a checksum that is wrong, or lacks one that is `required`. It reads
 * the whole file, but only once. */
amp_status shard_verify(shard *self, bool required);

amp_status stored_tensor_form(const stored_tensor *stored, tensor_shape *shape, amp_dtype *dtype);

/* A new tensor on the host. Needs an open scope. */
amp_tensor *stored_tensor_read(const stored_tensor *stored);

#endif
