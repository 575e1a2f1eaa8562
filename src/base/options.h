/* Structs that start with their size, and so may be older or newer than the library.
 * A new field must start past the old sizeof: padding at the end counts as set by the caller. */
#ifndef AMPKIT_BASE_OPTIONS_H
#define AMPKIT_BASE_OPTIONS_H

#include <ampkit/core.h>

/* Writes ours to the caller's struct: what fits, then zeros, with its size in front. */
void sized_init(void *theirs, size_t their_size, const void *ours, size_t our_size);

/* The same for a result, with an error if there is no room. */
amp_status sized_write(const char *call, void *theirs, size_t their_size, const void *ours,
                       size_t our_size);

/* Copies the caller's struct, if not NULL, over ours, which holds the defaults. Refuses one that
 * was not initialised or that sets a field from a later release. */
amp_status sized_read(const char *call, void *ours, size_t our_size, const void *theirs);

#endif
