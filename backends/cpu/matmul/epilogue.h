/* A matmul's epilogue, run on one part of the result. */
#ifndef AMPKIT_CPU_MATMUL_EPILOGUE_H
#define AMPKIT_CPU_MATMUL_EPILOGUE_H

#include <ampkit/backend.h>

/* A box in the epilogue's shape, [batch, m, n]. */
typedef struct epilogue_part {
    int64_t first[3], shape[3];
} epilogue_part;

/* It runs on the interpreter of all pointwise programs, so it gives their bits. */
void epilogue_run(const amp_pointwise_launch *epilogue, const epilogue_part *part);

#endif
