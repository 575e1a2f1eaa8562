/* DLPack's structs, as its specification lays them out. Distributions' headers predate 1.0. */
#ifndef AMPKIT_FORMATS_DLPACK_LAYOUT_H
#define AMPKIT_FORMATS_DLPACK_LAYOUT_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1, DL_CPU = 1 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2, DL_IS_SUBBYTE_TYPE_PADDED = 4 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
/* The codes after DL_BOOL came with version 1.1. */
enum { DL_E4M3FN = 10, DL_E4M3FNUZ = 11, DL_E5M2 = 12, DL_E5M2FNUZ = 13 };
enum { DL_E8M0FNU = 14, DL_E2M1FN = 17 };

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; /* in elements; NULL means row-major */
    uint64_t byte_offset;
} dl_tensor;

typedef struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

typedef struct DLManagedTensor {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} dl_unversioned;

#endif
