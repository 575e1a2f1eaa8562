/* What the module's files share: oneDNN's C API, versions 2 and 3, and the one engine. */
#ifndef AMPKIT_CPU_ONEDNN_COMMON_H
#define AMPKIT_CPU_ONEDNN_COMMON_H

#include "cpu/onednn/module.h"

#include <dnnl.h>

/* A memory descriptor is a struct in version 2, and a handle in 3. */
#if DNNL_VERSION_MAJOR < 3
#define LAYOUT(self, operand) (&(self)->layouts[operand])
#define create_layout dnnl_memory_desc_init_by_strides
#define create_tagged_layout dnnl_memory_desc_init_by_tag
#define destroy_layout(layout) (void)(layout)
#else
#define LAYOUT(self, operand) ((self)->layouts[operand])
#define create_layout dnnl_memory_desc_create_with_strides
#define create_tagged_layout dnnl_memory_desc_create_with_tag
#define destroy_layout dnnl_memory_desc_destroy
#endif

extern dnnl_engine_t engine;

static inline bool ok(dnnl_status_t status)
{
    return status == dnnl_success;
}

/* Attributes under which no environment variable can have fp32 computed in 16 bits. */
bool create_strict_attributes(dnnl_primitive_attr_t *attributes);

/* oneDNN falls back on reference code, a hundred times slower than ampkit's kernels. */
bool is_tuned(const_dnnl_primitive_desc_t plan);

bool convolve(const amp_conv2d_launch *launch, bool filter_grad);

#endif
