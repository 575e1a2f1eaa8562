/* The thread's stack of open regions (autocast, grad mode), which scopes can unwind. */
#ifndef AMPKIT_BASE_REGION_H
#define AMPKIT_BASE_REGION_H

#include <ampkit/core.h>

enum { REGION_SAVED_BYTES = 32 };

/* Puts back what a region replaced. Its address also tells the kinds of region apart. */
typedef void (*region_restore)(const void *saved);

/* Copies up to REGION_SAVED_BYTES. */
amp_status region_open(region_restore restore, const void *saved, size_t size);

/* For a region that failed to open; returns `status`. In a scope the caller checks errors later and
 * will still call its end function, so this pushes a placeholder for that call to close instead of
 * an outer region. */
amp_status region_failed(region_restore restore, amp_status status);

/* Closes the innermost region of that kind. False if there is none. */
bool region_close(region_restore restore);

/* A point in time, and closing every region opened since. */
uint64_t region_mark(void);
void region_unwind(uint64_t mark);

#endif
