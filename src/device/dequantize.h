/* Decoding int8 blocks that lie along rows, for which only the CPU has a kernel. */
#ifndef AMPKIT_DEVICE_DEQUANTIZE_H
#define AMPKIT_DEVICE_DEQUANTIZE_H

#include <ampkit/backend.h>

/* y = code * scale. All are dense, and nothing is empty. A row's last block may be short. */
typedef struct dequantize_launch {
    int64_t rows, cols, block_cols;
    const int8_t *codes;
    const float *scales;
    amp_buffer y; /* float32 or 16-bit */
} dequantize_launch;

void cpu_dequantize(const dequantize_launch *launch);

#endif
