/* The tensor itself.
 *
 * As in the public API, a function here that returns a tensor returns a new reference, and
 * NULL in gives NULL out. Library code that needs temporaries opens a scope. */
#ifndef AMPKIT_TENSOR_TENSOR_H
#define AMPKIT_TENSOR_TENSOR_H

#include "base/object.h"
#include "base/scope.h"
#include "device/device.h"
#include "formats/dtype.h"
#include "tensor/shape.h"
#include "tensor/trace_hooks.h"

/* Host memory that another library owns. */
typedef struct foreign_memory {
    void *data;
    bool read_only;
    void (*give_back)(void *owner);
    void *owner;
} foreign_memory;

/* Inside a compiled call, an op's result has no memory until its launch has run. */
typedef enum storage_state { STORAGE_READY, STORAGE_DEFERRED, STORAGE_FAILED } storage_state;

/* Memory that tensors share. */
typedef struct storage {
    object object;
    device *device;
    void *handle;
    pool_block *block; /* NULL if the memory is foreign, or deferred */
    int64_t bytes;     /* 0 if it is foreign */
    void (*give_back)(void *owner);
    void *owner;
    bool read_only;
    _Atomic int64_t borrowers; /* other libraries that can write to it unseen */
    _Atomic uint64_t id;       /* never used again, unlike an address */
    _Atomic uint64_t version;  /* incremented by every write that ampkit sees */
    uint64_t rewrites;         /* in-place ops that were recorded for backward */
    int64_t foreign_bytes;     /* that were lent, from the handle on; -1 if some lie before it */
    /* For tensor_tie_copy(): the memory that this stands for, retained, and its version then. */
    struct storage *original;
    uint64_t original_version;
    bool is_snapshot;
    tensor_layout
        *torch_layout; /* owned; NULL unless PyTorch's layout differs: see torch_layout.h */
    struct {
        _Atomic int64_t count;
        atomic_bool needs_hash;
        _Atomic uint64_t hash, hashed_at; /* of all its bytes, and its id then */
    } watch;                              /* see fingerprint.h */

    _Atomic storage_state state;
    _Atomic int64_t holds;  /* how many of its references belong to deferred launches */
    atomic_bool is_exposed; /* the host has been given a pointer to write through */
    bool is_op_result;      /* of an op inside a compiled call */
} storage;

/* A reference that no scope owns. */
storage *storage_new(device *where, int64_t bytes);

/* Give a deferred storage its memory: new, or that of a `donor` which is about to be released. */
amp_status storage_allocate(storage *memory, int64_t bytes);
void storage_take_block(storage *memory, storage *donor);

/* These two are in deferred.c. The first runs any thread's launches that use the memory. The second
 * runs those that it waits for, and is an error if it has no value after that. */
void storage_run_queues(const storage *memory);
amp_status storage_compute(const storage *memory);

/* Whether only one tensor uses it. */
static inline bool storage_is_unique(const storage *memory)
{
    return memory->object.references - memory->holds == 1;
}

/* Any storage that is made, or lent, after this call has a greater id. */
uint64_t storage_latest_id(void);

/* Notes that another library has imported the memory (1) or released it (-1). */
void storage_count_borrower(storage *memory, int64_t change);

/* How far the scaler has got with a leaf's gradient in this iteration. */
typedef enum grad_stage { GRAD_AS_COMPUTED, GRAD_UNSCALED, GRAD_STEPPED } grad_stage;

/* Which loss scale a gradient carries: one of these, or the number of a scaler's iteration. */
typedef uint64_t scale_id;
enum {
    SCALE_NONE,    /* none that is known */
    SCALE_REMOVED, /* it was unscaled, and no backward has reached it since */
    SCALE_MIXED,   /* it is a sum of gradients of several iterations */
    SCALE_FIRST_ITERATION
};

struct amp_tensor {
    object object;
    storage *storage;
    tensor_layout layout;
    amp_dtype dtype;
    bool is_number; /* from amp_scalar(): it ranks lowest in promotion */
    bool is_view;

    bool requires_grad;
    struct node *node;      /* the op that made it; NULL for a leaf */
    int32_t output;         /* which of that op's results it is */
    uint64_t rewrites_seen; /* a view that is behind its storage has an outdated history */
    amp_tensor *grad;
    grad_stage grad_stage;
    scale_id grad_scale;
    uint64_t grad_version; /* of the gradient's storage, as backward left it */
    /* Of a gradient: 0, or the digest of the sharding outside whose own shards it has zeros. */
    uint64_t scattered_by;
    _Atomic int32_t buffer_uses; /* how often modules hold it as a buffer */
    struct grad_hook *grad_hook; /* NULL, or who is told of its gradient: see engine/grad_hook.h */
};

/* Equal stamps mean that the contents have not changed in between. */
typedef struct tensor_stamp {
    uint64_t storage_id, version;
} tensor_stamp;

/* Elements that are not set. The shape is checked here. */
amp_tensor *tensor_new(device *where, const tensor_shape *shape, amp_dtype dtype);

/* The same, with the strides of a gapless layout. */
amp_tensor *tensor_new_strided(device *where, const tensor_layout *layout, amp_dtype dtype);

/* One element, and no dimensions. */
amp_tensor *tensor_new_cell(device *where, amp_dtype dtype);

/* As tensor_new_strided(), for the result of a launch that is deferred. */
amp_tensor *tensor_new_deferred(device *where, const tensor_layout *layout, amp_dtype dtype);

/* `give_back` is called in the end only if this succeeds. */
amp_tensor *tensor_over_foreign(foreign_memory memory, const tensor_layout *layout,
                                amp_dtype dtype);

/* Shares the source's memory and not its history. `layout` NULL keeps the source's. */
amp_tensor *tensor_alias(const amp_tensor *source, const tensor_layout *layout);

/* The same for memory for which the caller has no tensor. */
amp_tensor *tensor_alias_memory(storage *memory, const tensor_layout *layout, amp_dtype dtype);

/* Points `tensor` at the memory and layout of `source`, and keeps its identity and history. */
void tensor_rebind(amp_tensor *tensor, const amp_tensor *source);

/* An error unless `tensor` is a real one: neither NULL nor amp_none(). */
amp_status tensor_require(const amp_tensor *tensor, const char *call, const char *argument);

/* NULL, or why nothing can be written through `tensor`, as "is ..." or "has ...". */
const char *tensor_why_unwritable(const amp_tensor *tensor);
const char *storage_why_unwritable(const storage *memory);

/* AMP_ERR_STATE if it is a tied copy of memory that has changed since. */
amp_status tensor_check_current(const amp_tensor *tensor, const char *call);

static inline device *tensor_device(const amp_tensor *tensor)
{
    return tensor->storage->device;
}

static inline const tensor_shape *tensor_shape_of(const amp_tensor *tensor)
{
    return &tensor->layout.shape;
}

static inline int64_t tensor_numel(const amp_tensor *tensor)
{
    return shape_numel(&tensor->layout.shape);
}

/* Comes before any use of its memory: by `call`, for the host, or by a launch if that is NULL. */
static inline amp_status tensor_prepare_access(const amp_tensor *tensor, const char *call)
{
    amp_status status = thread_trace_hooks ? thread_trace_hooks->accessed(tensor, call) : AMP_OK;
    amp_status computed =
        tensor->storage->state == STORAGE_READY ? AMP_OK : storage_compute(tensor->storage);
    return status == AMP_OK ? computed : status;
}

/* Where its first element is. NULL gives an absent buffer. If a deferred tensor cannot be computed,
 * the error sticks and DEVICE_CALL() refuses to launch. */
static inline amp_buffer tensor_buffer(const amp_tensor *tensor)
{
    if (!tensor)
        return (amp_buffer){0};
    tensor_prepare_access(tensor, NULL);
    return (amp_buffer){tensor->storage->handle, tensor->layout.offset * dtype_bytes(tensor->dtype),
                        tensor->dtype};
}

/* Call it before the write, so that other threads' deferred reads get the old value. */
static inline void tensor_mark_changed(const amp_tensor *tensor)
{
    if (tensor->storage->holds > 0)
        storage_run_queues(tensor->storage);
    atomic_fetch_add_explicit(&tensor->storage->version, 1, memory_order_relaxed);
}

static inline tensor_stamp tensor_stamp_of(const amp_tensor *tensor)
{
    return (tensor_stamp){tensor->storage->id, atomic_load(&tensor->storage->version)};
}

static inline bool tensor_can_change_unseen(const amp_tensor *tensor)
{
    return atomic_load(&tensor->storage->borrowers) > 0;
}

/* Whether any write to it would first run the launches that are waiting to read it. */
static inline bool tensor_read_can_wait(const amp_tensor *tensor)
{
    return !tensor_can_change_unseen(tensor) && !tensor->storage->is_exposed;
}

/* Whether a write to one may show in the other. */
static inline bool tensors_may_share_memory(const amp_tensor *a, const amp_tensor *b)
{
    return a->storage == b->storage || (tensor_can_change_unseen(a) && tensor_can_change_unseen(b));
}

static inline bool tensor_is_unchanged(const amp_tensor *tensor, tensor_stamp stamp)
{
    tensor_stamp now = tensor_stamp_of(tensor);
    return now.storage_id == stamp.storage_id && now.version == stamp.version &&
           !tensor_can_change_unseen(tensor);
}

/* Retains `value`, which may be NULL, in `*slot`, and releases what was there. */
static inline void tensor_assign(amp_tensor **slot, amp_tensor *value)
{
    amp_tensor *before = *slot;
    *slot = amp_retain(value);
    amp_release(before);
}

#endif
