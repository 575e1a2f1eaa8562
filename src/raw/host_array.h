/* Checks on the caller's own memory. */
#ifndef AMPKIT_RAW_HOST_ARRAY_H
#define AMPKIT_RAW_HOST_ARRAY_H

#include <ampkit/raw.h>

/* The type is known, the size is valid and, unless it is empty, the pointer is aligned. */
amp_status host_array_check(const char *call, const char *name, amp_array array);

/* The same, at any address. */
amp_status host_array_check_unaligned(const char *call, const char *name, amp_array array);

bool host_arrays_overlap(amp_array a, amp_array b);

/* Sorts the arrays by address, and tells whether no two overlap. */
bool host_arrays_sort_disjoint(amp_array *arrays, int64_t count);

#endif
