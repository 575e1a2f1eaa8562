/* Numbers from the small text files of /proc and /sys. */
#ifndef AMPKIT_BASE_SYSTEM_FILE_H
#define AMPKIT_BASE_SYSTEM_FILE_H

#include <stdio.h>

/* folder/name, for reading. NULL if it cannot be opened. */
FILE *system_file_open(const char *folder, const char *name);

/* Number `index`, from 0, of those that follow `key` at the start of a line. NaN if there is no
 * such file or line, or a word such as "max" stands in its way. */
double system_file_number(const char *folder, const char *name, const char *key, int index);

#endif
