/* A safetensors file's checksum: the XXH3-64 of all its bytes but the 16 hex digits that spell it,
 * which are a value of its metadata. */
#ifndef AMPKIT_IO_CHECKSUM_H
#define AMPKIT_IO_CHECKSUM_H

#include "io/file.h"
#include "io/replacement.h"

#define CHECKSUM_KEY "ampkit.checksum"
#define CHECKSUM_PLACEHOLDER "0000000000000000"

/* Fills in the digits of a file that was written with the placeholder. It hashes what the file
 * holds, so the checksum is right even if another thread was changing a tensor. */
amp_status checksum_seal(amp_replacement *file);

/* AMP_ERR_FORMAT if the digits are absent or wrong. */
amp_status checksum_verify(const input_file *file);

#endif
