/* Rotary position embeddings, for which only the CPU has a kernel. */
#ifndef AMPKIT_DEVICE_ROPE_H
#define AMPKIT_DEVICE_ROPE_H

#include <ampkit/backend.h>

enum { ROPE_OUTER_DIMS = 3 };

/* y = x * cos + rotate_half(x) * sin on each dense head, or the transpose of that map. An operand
 * is float32 or 16-bit, and has a stride for each outer dimension. Nothing is empty. */
typedef struct rope_launch {
    int64_t outer[ROPE_OUTER_DIMS]; /* the last runs fastest */
    int64_t head_dim;               /* even */
    bool transposed;
    amp_strided y, x, cos, sin;
} rope_launch;

void cpu_rope(const rope_launch *launch);

#endif
