/* Named tensors in safetensors files.
 *
 * Errors name the file. AMP_ERR_IO means that a system call failed, and AMP_ERR_FORMAT that the
 * contents are wrong. Metadata is an array of UTF-8 strings: key, value, key, value, NULL.
 */
#ifndef AMPKIT_SAFETENSORS_H
#define AMPKIT_SAFETENSORS_H

#include <ampkit/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes each tensor, from any device, in full under its name; `metadata` may be NULL. The same
 * contents give the same bytes, in whatever order they are listed. Whether the call fails or the
 * process dies, `path` holds the old file or the new one, whole. AMP_ERR_ARGUMENT for a name or
 * key that is repeated or is not UTF-8. The key "ampkit.checksum", with any value, gets the file's
 * checksum. */
AMP_API amp_status amp_safetensors_save(const char *path, const amp_list *tensors,
                                        const char *const *metadata);

/* Gives the tensor for an entry of a list, or NULL after an error. It runs in a scope that ends
 * once the tensor is written, so it may return one that the scope owns. */
typedef amp_tensor *(*amp_tensor_source)(int64_t index, void *user_data);

/* The same for tensors that would not all fit in memory at once. `layout` gives only their names,
 * shapes and dtypes, and so may hold expanded scalars; `source` makes each one when it is needed.
 * AMP_ERR_CALLBACK if one differs from its entry. */
AMP_API amp_status amp_safetensors_save_from(const char *path, const amp_list *layout,
                                             const char *const *metadata, amp_tensor_source source,
                                             void *user_data);

/* Checks that the folder of `path` exists and is writable, and writes nothing. */
AMP_API amp_status amp_safetensors_check_writable(const char *path);

/* A new reference to a list of all the tensors at `path`, sorted by name, on `device`. Fails as
 * amp_safetensors_open() and amp_safetensors_read(). */
AMP_API amp_list *amp_safetensors_load(const char *path, const char *device);

/* ---- One tensor at a time. Threads may share an open file. ---- */

typedef struct amp_safetensors amp_safetensors;

/* Checks the headers, reads no data yet, and returns a new reference. `path` is a file, the JSON
 * index of several shards, or a folder that holds one or the other. */
AMP_API amp_safetensors *amp_safetensors_open(const char *path);

/* The number of tensors; -1 for NULL. */
AMP_API int64_t amp_safetensors_count(const amp_safetensors *file);

/* A name, in sorted order, borrowed from the file. NULL, with AMP_ERR_INDEX, out of range. */
AMP_API const char *amp_safetensors_name(const amp_safetensors *file, int64_t index);

/* The metadata, which may be empty, borrowed from the file. Of shards, the first one's. */
AMP_API const char *const *amp_safetensors_metadata(const amp_safetensors *file);

typedef struct amp_stored_tensor_info {
    size_t size;
    amp_dtype dtype;
    int32_t ndim;
    int64_t shape[AMP_MAX_DIMS];
} amp_stored_tensor_info;

/* A tensor's type and shape, from the header alone. Fails for a name, a type or a rank as
 * amp_safetensors_read() does. */
AMP_API amp_status amp_safetensors_get_info(const amp_safetensors *file, const char *name,
                                            amp_stored_tensor_info *info, size_t size);

/* A new reference to a tensor's copy on `device`. AMP_ERR_ARGUMENT if there is no such name.
 * AMP_ERR_DTYPE or AMP_ERR_SHAPE for a type or a rank that ampkit lacks; the other tensors can
 * still be read. The first read from a file that carries a checksum verifies all of it
 * (AMP_ERR_FORMAT). */
AMP_API amp_tensor *amp_safetensors_read(const amp_safetensors *file, const char *name,
                                         const char *device);

#ifdef __cplusplus
}
#endif

#endif
