/* Reading a file whole or in pieces, replacing one safely, and reserving its path.
 *
 * Errors name the file. AMP_ERR_IO means that a system call failed, and AMP_ERR_FORMAT that the
 * contents are wrong.
 */
#ifndef AMPKIT_FILES_H
#define AMPKIT_FILES_H

#include <ampkit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reading ---- */

typedef struct amp_file amp_file; /* a file's contents, in memory */

/* A new reference to a regular file's contents, decompressed if they are gzipped. AMP_ERR_FORMAT
 * if they are empty, damaged, longer than `max_bytes`, or a Git LFS pointer. */
AMP_API amp_file *amp_file_read(const char *path, int64_t max_bytes);

/* Decodes the contents as text: drops a byte order mark, and turns CR LF and CR into LF. Unless
 * they are UTF-8 without NUL, it changes nothing and gives AMP_ERR_FORMAT, with the format that
 * they seem to have or the line of the first bad byte. */
AMP_API amp_status amp_file_decode_text(amp_file *file);

/* The contents, borrowed from the file; NULL for NULL. */
AMP_API const void *amp_file_data(const amp_file *file);

/* Their length in bytes; -1 for NULL. */
AMP_API int64_t amp_file_size(const amp_file *file);

/* ---- Reading in pieces ---- */

typedef struct amp_stream amp_stream; /* a file that is open for reading */

/* A new reference to an open file, whose contents are those of amp_file_read(), and with `as_text`
 * those of amp_file_decode_text(). Their errors come here, or at a read near the fault. */
AMP_API amp_stream *amp_stream_open(const char *path, bool as_text);

/* Copies the next `bytes`, or as many as are left, and returns their number. -1 after an error,
 * and with AMP_ERR_STATE from then on. */
AMP_API int64_t amp_stream_read(amp_stream *stream, void *data, int64_t bytes);

/* The length of the contents; 0 if they are gzipped or text, and so can only be read in order. -1
 * for NULL. */
AMP_API int64_t amp_stream_size(const amp_stream *stream);

/* Copies `bytes` from `offset`, and does not move the read position. AMP_ERR_STATE if the length is
 * not known, AMP_ERR_INDEX beyond it, and AMP_ERR_FORMAT if the file has changed. */
AMP_API amp_status amp_stream_read_at(const amp_stream *stream, int64_t offset, void *data,
                                      int64_t bytes);

/* ---- Atomic replacement. The path always holds the complete old or new contents. ---- */

typedef struct amp_replacement amp_replacement;

/* A new reference to an empty temporary file, which is discarded if it is released before it is
 * committed. A symbolic link is followed, and permissions are kept. AMP_ERR_IO if `path` is
 * read-only or is not a regular file. */
AMP_API amp_replacement *amp_replacement_new(const char *path);

/* Appends to it. AMP_ERR_STATE after a commit, or after a write that failed. */
AMP_API amp_status amp_replacement_write(amp_replacement *file, const void *data, int64_t bytes);

/* Syncs it, renames it over the old file, and syncs the folder. AMP_ERR_STATE likewise. */
AMP_API amp_status amp_replacement_commit(amp_replacement *file);

/* ---- Locking ---- */

typedef struct amp_path_lock amp_path_lock; /* keeps other processes from a path */

/* A new reference to an advisory lock on `path`, which need not exist. It survives replacements of
 * the file, and ends with its release or with the process. AMP_ERR_STATE if another holds it. It is
 * an flock() on ".NAME.lock" beside the file, and locks nothing where the file system has none. */
AMP_API amp_path_lock *amp_path_lock_new(const char *path);

#ifdef __cplusplus
}
#endif

#endif
