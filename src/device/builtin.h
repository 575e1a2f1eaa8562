/* The back ends that come with the library. Each fills in a table, as any other would. */
#ifndef AMPKIT_DEVICE_BUILTIN_H
#define AMPKIT_DEVICE_BUILTIN_H

#include <ampkit/backend.h>

void cpu_describe_backend(amp_backend *backend);

#endif
