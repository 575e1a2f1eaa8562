/* A whole `b`, packed once for many matmuls. */
#ifndef AMPKIT_CPU_MATMUL_PACKED_H
#define AMPKIT_CPU_MATMUL_PACKED_H

#include "cpu/matmul/slab.h"

/* The memory of the slab that `down` and `across` name. */
char *packed_slab(const amp_packed_matrix *packed, const matmul_slab *slab);

#endif
