/* The back ends that come with the library. Each fills in a table, as any other would. */
#ifndef AMPKIT_DEVICE_BUILTIN_H
#define AMPKIT_DEVICE_BUILTIN_H

#include "device/packed_matrix.h"

#include <ampkit/backend.h>

void cpu_describe_backend(amp_backend *backend);

/* Sets the engine and the panels of a packed matrix whose other fields are set. The panels come
 * from `memory`. It gets none if it is empty or float64. */
amp_status cpu_matmul_pack(amp_packed_matrix *packed, pool *memory);

/* False if there is no such engine. */
bool cpu_matmul_engine_stats(int32_t index, amp_matmul_engine_stats *stats);

#endif
