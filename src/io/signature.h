/* Naming a file's format by its first bytes, for messages. */
#ifndef AMPKIT_IO_SIGNATURE_H
#define AMPKIT_IO_SIGNATURE_H

#include <stdint.h>

/* Words to follow "it seems to be", or NULL. Ask only of a file that has already been refused: a
 * valid one may start with the same bytes. */
const char *signature_name(const void *start, int64_t size);

#endif
