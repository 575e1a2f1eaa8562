/* Data-parallel training over MPI: each rank trains a copy of one model on samples of its own.
 *
 *     amp_comm *world = amp_comm_world();
 *     amp_replica *replica = amp_replica_new(world, amp_module_get_state(net), NULL);
 *
 * From then on amp_backward() leaves every rank with the same averaged gradients, and the training
 * loop needs no change. The same program runs alone, without MPI, when no launcher started it.
 *
 * A collective call must be made by all ranks, in the same order, and waits for them. Besides its
 * own errors it fails with
 * - AMP_ERR_STATE, on all ranks, if one is at another call, has other arguments or is ending its
 *   program. Nothing was exchanged, and they can go on.
 * - AMP_ERR_IO if MPI fails. The communicator is then of no more use: end the process.
 * One thread at a time may make such calls, and a forked child none. If MPI's thread level is below
 * MPI_THREAD_SERIALIZED, any thread but the one that started it gets AMP_ERR_STATE, on its rank
 * alone. MPI_THREAD_SINGLE draws a warning, unless the kernels use one thread.
 */
#ifndef AMPKIT_DISTRIBUTED_H
#define AMPKIT_DISTRIBUTED_H

#include <ampkit/optim.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Communicators: the ranks that work together ---- */

typedef struct amp_comm amp_comm; /* a group of ranks */

/* All the processes that an MPI launcher started with this one; without a launcher, this one
 * alone. One static handle, which retain and release ignore. The first call is collective. Unless
 * a thread count was set, it divides the CPUs among the ranks that share them.
 *
 * It starts MPI if the caller has not, and then also ends it when the process exits; an exit status
 * other than 0 ends all ranks. AMP_ERR_UNSUPPORTED if there is a launcher and the MPI module is
 * missing, or was built for another MPI, and in tasks that Slurm started with no PMI. */
AMP_API amp_comm *amp_comm_world(void);

/* Collective. A new reference to a duplicate of a communicator of the caller's, given as its
 * MPI_Comm_c2f(). AMP_ERR_UNSUPPORTED without the MPI module; AMP_ERR_STATE unless MPI is running;
 * AMP_ERR_ARGUMENT for a handle that is not an intracommunicator's. */
AMP_API amp_comm *amp_comm_adopt(int32_t fortran_handle);

/* This process's number, from 0, and how many there are. -1 for NULL. */
AMP_API int32_t amp_comm_rank(const amp_comm *comm);
AMP_API int32_t amp_comm_size(const amp_comm *comm);

typedef struct amp_comm_info {
    size_t size;
    int32_t local_rank, local_size; /* among the ranks of this host: for choosing a device */
    int64_t gradient_bytes_sent;    /* to other ranks, by all its replicas so far */
    int64_t weight_bytes_sent;      /* by the steps of sharded optimizers */
} amp_comm_info;

/* AMP_ERR_ARGUMENT if `size` is too small. */
AMP_API amp_status amp_comm_get_info(const amp_comm *comm, amp_comm_info *info, size_t size);

/* Collective. Returns once all ranks have called it. */
AMP_API amp_status amp_comm_barrier(amp_comm *comm);

/* Collective. Overwrites `tensor`, on any device, with that of rank `root`. Nothing is recorded for
 * backward. AMP_ERR_ARGUMENT for no such rank; AMP_ERR_STATE if the tensor cannot be written. */
AMP_API amp_status amp_comm_broadcast(amp_comm *comm, amp_tensor *tensor, int32_t root);

/* How amp_comm_all_reduce() combines the ranks' values. */
typedef enum amp_comm_op {
    AMP_COMM_SUM = 0,
    AMP_COMM_MEAN = 1,
    AMP_COMM_MIN = 2,
    AMP_COMM_MAX = 3
} amp_comm_op;

/* Collective. Overwrites each element with `op` over the ranks, computed in at least 32 bits.
 * A NaN on any rank gives NaN. Nothing is recorded for backward. AMP_ERR_ARGUMENT for an unknown
 * op; AMP_ERR_DTYPE for a mean that is not floating-point; AMP_ERR_STATE if the tensor cannot be
 * written. */
AMP_API amp_status amp_comm_all_reduce(amp_comm *comm, amp_tensor *tensor, amp_comm_op op);

/* Collective. AMP_ERR_ARGUMENT on all ranks, quoting the first line that differs, unless all give
 * the same text: their settings, for instance. */
AMP_API amp_status amp_comm_check_same(amp_comm *comm, const char *text);

/* ---- Replicas: a rank's copy of a model ---- */

typedef struct amp_replica amp_replica; /* averages a model's gradients over the ranks */

typedef struct amp_replica_options {
    size_t size;
    /* AMP_DTYPE_DEFAULT: gradients travel in the widest of their dtypes. AMP_BFLOAT16 or, with a
     * scaler, AMP_FLOAT16 halves float32's bytes, and the sum is still made in float32. */
    amp_dtype exchange_dtype;
    int64_t bucket_bytes; /* 8 MiB, and at most 1 GiB: how much is sent at a time */
    /* true: each exchange also gives all ranks the buffers that have changed, such as batch norm's
     * statistics, as the first rank with samples has them. */
    bool broadcast_buffers;
} amp_replica_options;

/* Fills in the defaults. */
AMP_API void amp_replica_options_init(amp_replica_options *options, size_t size);

/* Collective. Returns a new reference, and gives all ranks rank 0's values of `state`: a model's
 * parameters and buffers, which it retains. AMP_ERR_ARGUMENT for an option out of range, and on all
 * ranks if they differ in a name, shape, dtype or option; AMP_ERR_STATE for a tensor that is not a
 * leaf, or is another replica's.
 *
 * For as long as it lives, these are collective too:
 * - A backward that reaches one of the parameters. It replaces each gradient by the ranks' weighted
 *   mean, the same bits on all. A rank that has none counts as zeros, and a parameter that has none
 *   anywhere is left so. If it fails on one rank it fails on all, and they drop these gradients.
 * - A scaler's step and update for the parameters: all ranks skip a step if one overflows.
 *
 * A rank's weight is what its loss's mean divides by, so uneven batches give the whole batch's
 * gradient. From now on, dropout from the default generator also differs among the ranks. */
AMP_API amp_replica *amp_replica_new(amp_comm *comm, const amp_list *state,
                                     const amp_replica_options *options);

/* How many samples this rank's gradients are the mean of, from now on: its weight among the ranks,
 * in place of what its loss says. Beside a count above 0, a rank with none has 1. With 0 its
 * gradients are ignored, even NaN; an exchange in which no rank has samples is AMP_ERR_STATE.
 * AMP_ERR_ARGUMENT for a negative count. */
AMP_API amp_status amp_replica_set_samples(amp_replica *replica, int64_t samples);

/* Shares `buffer`, which it retains, in place of the one called `name`. AMP_ERR_ARGUMENT unless
 * there is such a buffer, of that shape; AMP_ERR_STATE if `buffer` requires a gradient or is shared
 * already. */
AMP_API amp_status amp_replica_replace_buffer(amp_replica *replica, const char *name,
                                              amp_tensor *buffer);

/* While true, backward only adds to this rank's gradients. The next exchange takes their sum. */
AMP_API amp_status amp_replica_set_accumulating(amp_replica *replica, bool accumulating);

/* Collective. Exchanges the gradients that there are now, in place of a backward: for a rank with
 * nothing to run one on, or after accumulating. AMP_ERR_STATE inside a backward. */
AMP_API amp_status amp_replica_exchange(amp_replica *replica);

/* ---- Sharding an optimizer's state (ZeRO stage 1) ---- */

/* Collective. From now on each rank keeps the state of an equal share of the parameters' elements,
 * and a step updates those and all-gathers the weights. State that exists is kept. Nothing is
 * retained but the communicator, and on a single rank nothing changes. Afterwards:
 * - A step is collective. max_grad_norm limits the norm over all shards, and scales the gradients
 *   of this rank's shards alone.
 * - amp_training_state_save() is collective, and rank 0 writes the file that one process would.
 *   Loading and amp_optimizer_set_state() take the whole state, and keep this rank's shards.
 * - amp_optimizer_get_state(), _share_state(), _adopt_state() and _add_group() are AMP_ERR_STATE.
 *
 * With `reduce_scatter`, backward gives a rank the mean gradient of its own shards only, and zeros
 * elsewhere, which saves a third of the bytes. amp_clip_grad_norm(), another optimizer's step, and
 * a further backward before they are dropped refuse such gradients with AMP_ERR_STATE: use
 * max_grad_norm and amp_replica_set_accumulating(). Gradients are whole again once the optimizer is
 * gone, or while other parameters require a gradient than did at this call.
 *
 * AMP_ERR_ARGUMENT for a parameter that is not the replica's, and with `reduce_scatter` if the
 * optimizer lacks one that is trained; AMP_ERR_STATE if it is sharded already, or the ranks'
 * optimizers differ. If it fails on one rank it fails on all, and nothing has changed. */
AMP_API amp_status amp_replica_shard_optimizer(amp_replica *replica, amp_optimizer *optimizer,
                                               bool reduce_scatter);

#ifdef __cplusplus
}
#endif

#endif
