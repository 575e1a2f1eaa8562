/* What lib/ampkit/onednn.so exports. It is private, and changes with the library. */
#ifndef AMPKIT_CPU_ONEDNN_MODULE_H
#define AMPKIT_CPU_ONEDNN_MODULE_H

#include "cpu/matmul/product.h"

enum { ONEDNN_MODULE_VERSION = 1 };

typedef struct onednn_module {
    int32_t version;
    /* Called once. False if oneDNN cannot be used. */
    bool (*start)(void);
    /* False if oneDNN has no tuned kernel for the product. Ignores its `precision`. */
    bool (*multiply)(const matmul_product *product, int64_t batch);
} onednn_module;

#endif
