#include "tensor/tensor.h"

#include <stdlib.h>

_Thread_local const trace_hooks *thread_trace_hooks;

static amp_tensor none;
static _Atomic uint64_t issued;

static void destroy_storage(void *self)
{
    storage *memory = self;
    pool_release(&memory->device->memory, memory->block);
    amp_release(memory->original);
    free(memory->torch_layout);
    if (memory->give_back) {
        callback_frame frame;
        callback_enter(&frame);
        memory->give_back(memory->owner);
        callback_leave(&frame);
    }
}

static void renew_id(storage *memory)
{
    atomic_store_explicit(&memory->id,
                          atomic_fetch_add_explicit(&issued, 1, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

uint64_t storage_latest_id(void)
{
    return atomic_load_explicit(&issued, memory_order_relaxed);
}

void storage_count_borrower(storage *memory, int64_t change)
{
    if (change > 0 && memory->holds > 0)
        storage_run_queues(memory);
    renew_id(memory); /* so that stamps taken during an export do not match after it */
    atomic_fetch_add(&memory->borrowers, change);
}

static storage *storage_without_memory(device *where)
{
    storage *memory = where ? object_new(sizeof *memory, destroy_storage) : NULL;
    if (memory) {
        memory->device = where;
        renew_id(memory);
    }
    return memory;
}

amp_status storage_allocate(storage *memory, int64_t bytes)
{
    if (!(memory->block = pool_acquire(&memory->device->memory, bytes, memory->device->name)))
        return error_last();
    memory->handle = memory->block->handle;
    memory->bytes = bytes;
    return AMP_OK;
}

void storage_take_block(storage *memory, storage *donor)
{
    memory->block = donor->block;
    memory->handle = donor->handle; /* which the donor keeps too, for its last launch */
    memory->bytes = donor->bytes;
    donor->block = NULL;
}

storage *storage_new(device *where, int64_t bytes)
{
    storage *memory = storage_without_memory(where);
    if (memory && storage_allocate(memory, bytes) == AMP_OK)
        return memory;
    amp_release(memory);
    return NULL;
}

static void destroy_tensor(void *self)
{
    amp_tensor *tensor = self;
    TRACE_HOOK(destroyed(tensor));
    amp_release(tensor->storage);
    amp_release(tensor->node);
    amp_release(tensor->grad);
}

/* Takes over the caller's reference to `memory`. */
static amp_tensor *tensor_over(storage *memory, const tensor_layout *layout, amp_dtype dtype)
{
    amp_tensor *tensor = memory ? object_new(sizeof *tensor, destroy_tensor) : NULL;
    if (!tensor) {
        amp_release(memory);
        return NULL;
    }
    tensor->storage = memory;
    tensor->layout = *layout;
    tensor->dtype = dtype;
    tensor->rewrites_seen = memory->rewrites;
    return scope_adopt(tensor);
}

amp_tensor *tensor_new_strided(device *where, const tensor_layout *layout, amp_dtype dtype)
{
    tensor_layout from_start = *layout;
    from_start.offset = 0;
    storage *memory = storage_new(where, shape_numel(&layout->shape) * dtype_bytes(dtype));
    return tensor_over(memory, &from_start, dtype);
}

amp_tensor *tensor_new_deferred(device *where, const tensor_layout *layout, amp_dtype dtype)
{
    amp_tensor *tensor = tensor_over(storage_without_memory(where), layout, dtype);
    if (tensor) {
        tensor->layout.offset = 0;
        tensor->storage->bytes = shape_numel(&layout->shape) * dtype_bytes(dtype);
        tensor->storage->state = STORAGE_DEFERRED;
    }
    return tensor;
}

amp_tensor *tensor_new(device *where, const tensor_shape *shape, amp_dtype dtype)
{
    if (shape_check("a new tensor", shape) != AMP_OK)
        return NULL;
    tensor_layout layout = layout_dense(shape);
    return tensor_new_strided(where, &layout, dtype);
}

amp_tensor *tensor_new_cell(device *where, amp_dtype dtype)
{
    return tensor_new_strided(where, &(tensor_layout){0}, dtype);
}

static int64_t bytes_lent(const tensor_layout *layout, amp_dtype dtype)
{
    for (int32_t d = 0; d < layout->shape.ndim; d++)
        if (layout->strides[d] < 0)
            return -1;
    return layout_span(layout) * dtype_bytes(dtype);
}

amp_tensor *tensor_over_foreign(foreign_memory memory, const tensor_layout *layout, amp_dtype dtype)
{
    amp_tensor *tensor = tensor_over(storage_without_memory(device_host()), layout, dtype);
    if (tensor) {
        tensor->storage->handle = memory.data;
        tensor->storage->foreign_bytes = bytes_lent(layout, dtype);
        tensor->storage->read_only = memory.read_only;
        tensor->storage->give_back = memory.give_back;
        tensor->storage->owner = memory.owner;
        storage_count_borrower(tensor->storage, 1);
    }
    return tensor;
}

amp_tensor *tensor_alias(const amp_tensor *source, const tensor_layout *layout)
{
    if (!source)
        return NULL;
    amp_tensor *alias =
        tensor_over(amp_retain(source->storage), layout ? layout : &source->layout, source->dtype);
    if (!alias)
        return NULL;
    alias->is_number = source->is_number && !layout;
    TRACE_HOOK(aliased(alias, source));
    return alias;
}

amp_tensor *tensor_alias_memory(storage *memory, const tensor_layout *layout, amp_dtype dtype)
{
    return tensor_over(amp_retain(memory), layout, dtype);
}

void tensor_rebind(amp_tensor *tensor, const amp_tensor *source)
{
    TRACE_HOOK(graph_break("it gives a tensor other memory in place"));
    storage *before = tensor->storage;
    tensor->storage = amp_retain(source->storage);
    tensor->layout = source->layout;
    tensor->dtype = source->dtype;
    tensor->is_view = source->is_view;
    tensor->rewrites_seen = source->rewrites_seen;
    amp_release(before);
}

amp_status tensor_require(const amp_tensor *tensor, const char *call, const char *argument)
{
    if (tensor == &none)
        return FAIL(AMP_ERR_ARGUMENT,
                    "%s: %s is amp_none(), perhaps a gradient that does not exist yet", call,
                    argument);
    return require_handle(tensor, call, argument);
}

const char *storage_why_unwritable(const storage *memory)
{
    if (memory->read_only)
        return "is read-only memory of another library's";
    if (!memory->original || memory->is_snapshot)
        return NULL;
    if (!storage_is_unique(memory->original))
        return "is a copy that view() or the like had to make, so a write would not reach the "
               "original";
    return storage_why_unwritable(memory->original);
}

const char *tensor_why_unwritable(const amp_tensor *tensor)
{
    if (layout_overlaps_itself(&tensor->layout))
        return "has elements that share memory";
    return storage_why_unwritable(tensor->storage);
}

amp_status tensor_check_current(const amp_tensor *tensor, const char *call)
{
    for (const storage *copy = tensor->storage; copy->original; copy = copy->original)
        if (atomic_load(&copy->original->version) != copy->original_version)
            return FAIL(AMP_ERR_STATE,
                        "%s: the tensor is a copy that view() or the like had to make, and the "
                        "original has changed since; take it again, or clone() it at once",
                        call);
    return AMP_OK;
}

amp_tensor *amp_none(void)
{
    return &none;
}

bool amp_is_none(const amp_tensor *tensor)
{
    return tensor == &none;
}

static bool is_usable(const amp_tensor *tensor, const char *call)
{
    return tensor_require(tensor, call, "the tensor") == AMP_OK;
}

amp_dtype amp_tensor_dtype(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_dtype") ? tensor->dtype : AMP_DTYPE_DEFAULT;
}

int32_t amp_tensor_ndim(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_ndim") ? tensor->layout.shape.ndim : -1;
}

int64_t amp_tensor_numel(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_numel") ? tensor_numel(tensor) : -1;
}

const char *amp_tensor_device(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_device") ? tensor_device(tensor)->name : NULL;
}

const int64_t *amp_tensor_shape(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_shape") ? tensor->layout.shape.dims : NULL;
}

const int64_t *amp_tensor_strides(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_strides") ? tensor->layout.strides : NULL;
}

bool amp_tensor_is_contiguous(const amp_tensor *tensor)
{
    return is_usable(tensor, "tensor_is_contiguous") && layout_is_contiguous(&tensor->layout);
}
