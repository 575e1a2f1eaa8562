/* Collectives that replicas use too. */
#ifndef AMPKIT_DISTRIBUTED_COLLECTIVES_H
#define AMPKIT_DISTRIBUTED_COLLECTIVES_H

#include "distributed/comm.h"
#include "tensor/tensor.h"

/* Of a tensor on the CPU. */
static inline char *host_bytes(const amp_tensor *tensor)
{
    amp_buffer buffer = tensor_buffer(tensor);
    return (char *)buffer.handle + buffer.offset;
}

/* For ranks that have passed a consistency check, so that any failure breaks the communicator. A
 * tensor that cannot be written is left as it is. */
amp_status broadcast_tensor(const char *call, amp_comm *comm, mpi_channel channel,
                            amp_tensor *tensor, int32_t root);

/* amp_comm_check_same(), for more than one rank. */
amp_status check_same_text(const char *call, amp_comm *comm, const char *text);

#endif
