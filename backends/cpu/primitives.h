/* The CPU's primitives, other than matmul. */
#ifndef AMPKIT_CPU_PRIMITIVES_H
#define AMPKIT_CPU_PRIMITIVES_H

#include "cpu/isa.h"
#include "device/dequantize.h"
#include "device/rope.h"

#include <ampkit/backend.h>

/* Elements per task of a kernel that streams through memory: enough to hide the cost of
 * handing it out. It is fixed so that sums do not depend on the thread count. */
enum { TASK_ELEMENTS = 32768 };

/* What kernels/ provides, once per instruction set. */
typedef struct cpu_kernels {
    void (*fill_in)(amp_backend *backend);
    amp_status (*pointwise)(amp_backend_device device, const amp_pointwise_launch *launch);
    void (*rope)(const rope_launch *launch);
    void (*dequantize)(const dequantize_launch *launch);
} cpu_kernels;

ISA_DECLARE(cpu_kernels, cpu_kernels);

#endif
