/* An open safetensors file, or the shards that an index joins into one. */
#ifndef AMPKIT_IO_READER_H
#define AMPKIT_IO_READER_H

#include "base/object.h"
#include "io/shard.h"

#include <ampkit/safetensors.h>

struct amp_safetensors {
    object object;
    char *path;    /* of the file or the index */
    shard *shards; /* at least one */
    int64_t shard_count;
    catalog contents;
};

/* The file or the index that a folder holds, for the caller to free; or NULL. */
char *reader_search_folder(const char *folder);

/* Opens the shards that the index at `self->path` names, and lists their tensors. */
amp_status reader_open_index(amp_safetensors *self);

#endif
