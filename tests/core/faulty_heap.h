/* Allocations that fail on request. The program must be linked with --wrap for each function. */
#ifndef AMPKIT_TESTS_CORE_FAULTY_HEAP_H
#define AMPKIT_TESTS_CORE_FAULTY_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* Lets `successes` allocations through, then fails `failures` of them. */
void heap_fail_after(int64_t successes, int64_t failures);

/* Stops that, and tells whether any has failed. */
bool heap_stop_failing(void);

/* Blocks allocated and not yet freed. */
int64_t heap_live_blocks(void);

#endif
