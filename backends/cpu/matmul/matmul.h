/* The CPU's matmul primitive. */
#ifndef AMPKIT_CPU_MATMUL_H
#define AMPKIT_CPU_MATMUL_H

#include <ampkit/backend.h>

amp_status cpu_matmul(amp_backend_device device, const amp_matmul_launch *launch);

#endif
