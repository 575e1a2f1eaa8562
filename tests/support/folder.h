/* A working directory of a test's own. */
#ifndef AMPKIT_TESTS_FOLDER_H
#define AMPKIT_TESTS_FOLDER_H

#include <stdbool.h>

/* Make and enter it; leave and remove it. They suit cmocka, as a setup and a teardown. */
int enter_new_folder(void **state);
int leave_new_folder(void **state);

/* How many entries it has. */
int entries_in_folder(void);

bool same_bytes(const char *path, const char *other_path);

#endif
