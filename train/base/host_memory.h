#ifndef AMPKIT_TRAIN_BASE_HOST_MEMORY_H
#define AMPKIT_TRAIN_BASE_HOST_MEMORY_H

#include <stdbool.h>

/* Whether the device's memory is the host's. */
bool is_on_host(const char *device);

/* How many more bytes each of `sharers` processes can take: the least that the host, its control
 * groups and this process's own limit leave. INFINITY if none of them says. */
double host_memory_available(int sharers);

#endif
