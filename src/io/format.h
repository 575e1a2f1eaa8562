/* The safetensors format: the header's length as a 64-bit number, the header as JSON, then the
 * tensors' elements with no gaps. All is little-endian and row-major. A shape counts values, so
 * the last size of a packed type is its tensor's times the lanes. */
#ifndef AMPKIT_IO_FORMAT_H
#define AMPKIT_IO_FORMAT_H

#include <ampkit/dtype.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are stored as they lie");

#define METADATA_KEY "__metadata__"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100 * 1000 * 1000 };

/* AMP_DTYPE_DEFAULT for a type that ampkit lacks. */
amp_dtype format_dtype_named(const char *name);

/* Whether JSON has more values than any model needs. Parsed, 100 MB of "{}," would take 8 GB. */
bool format_has_too_many_values(const char *json, int64_t length);

#endif
