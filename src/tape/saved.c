#include "tape/saved.h"

#include "base/memory.h"

#include <inttypes.h>

typedef struct dropped_tensor {
    tensor_shape shape;
    amp_dtype dtype;
    const device *device;
    tensor_stamp stamp;
    saved_tensor recovered; /* set from its recomputation until it is unpacked */
} dropped_tensor;

typedef struct watched_leaf {
    amp_tensor *leaf;
    storage *memory; /* retained; a stamp cannot tell a new storage from one exported by DLPack */
    uint64_t version;
} watched_leaf;

static _Thread_local saving_mode mode;
static _Thread_local int32_t recomputations_running;

amp_status saved_keep(saved_tensor *self, const amp_tensor *tensor)
{
    write_watch_end(self->value);
    tensor_assign(&self->value, tensor_alias(tensor, NULL));
    if (!self->value)
        return error_last();
    self->version = tensor_stamp_of(tensor).version;
    self->watch = write_watch_begin(tensor);
    return AMP_OK;
}

static amp_status drop(saved_tensor *self, const amp_tensor *tensor, recomputation *owner)
{
    TRY(RESERVE(owner->dropped, owner->dropped_capacity, owner->dropped_count + 1));
    owner->dropped[owner->dropped_count] = (dropped_tensor){.shape = *tensor_shape_of(tensor),
                                                            .dtype = tensor->dtype,
                                                            .device = tensor_device(tensor),
                                                            .stamp = tensor_stamp_of(tensor)};
    self->source = amp_retain(owner);
    self->index = owner->dropped_count++;
    return AMP_OK;
}

static amp_status refuse_changed(const recomputation *owner, const amp_tensor *tensor)
{
    return FAIL(AMP_ERR_STATE,
                "backward: a tensor of shape %s that checkpoint \"%s\" uses was changed in place "
                "after the forward pass",
                SHAPE_TEXT(tensor_shape_of(tensor)), owner->name);
}

static amp_status recover(recomputation *owner, const amp_tensor *tensor)
{
    int64_t index = owner->recovered++;
    if (index >= owner->dropped_count)
        return AMP_OK;
    dropped_tensor *slot = &owner->dropped[index];
    if (!shape_equal(&slot->shape, tensor_shape_of(tensor)) || slot->dtype != tensor->dtype ||
        slot->device != tensor_device(tensor))
        return FAIL(
            AMP_ERR_STATE,
            "the second run differs from the first: it saves %s %s on %s in place of %s %s on %s",
            amp_dtype_name(tensor->dtype), SHAPE_TEXT(tensor_shape_of(tensor)),
            tensor_device(tensor)->name, amp_dtype_name(slot->dtype), SHAPE_TEXT(&slot->shape),
            slot->device->name);
    tensor_stamp now = tensor_stamp_of(tensor);
    if (now.storage_id == slot->stamp.storage_id && now.version != slot->stamp.version)
        return refuse_changed(owner, tensor);
    return saved_keep(&slot->recovered, tensor);
}

amp_status saved_pack(saved_tensor *self, const amp_tensor *tensor)
{
    if (mode.owner && !mode.recovers)
        return drop(self, tensor, mode.owner);
    if (mode.owner)
        TRY(recover(mode.owner, tensor));
    return saved_keep(self, tensor);
}

static amp_status run_again(recomputation *owner)
{
    for (int64_t i = 0; i < owner->watched_count; i++) {
        const watched_leaf *then = &owner->watched[i];
        if (then->leaf->storage != then->memory || then->memory->version != then->version)
            return refuse_changed(owner, then->leaf);
    }
    saving_mode before = mode;
    mode = (saving_mode){owner, true};
    owner->recovered = 0;
    recomputations_running++;
    amp_status status = owner->run(owner);
    recomputations_running--;
    mode = before;
    /* A gradient taken inside the first run needs only what has been dropped so far. */
    if (status == AMP_OK && owner->recovered != owner->dropped_count &&
        !(owner->in_first_run && owner->recovered > owner->dropped_count))
        status = FAIL(AMP_ERR_STATE,
                      "backward: the second run of checkpoint \"%s\" differs from the first: it "
                      "saves %" PRId64 " tensors in place of %" PRId64,
                      owner->name, owner->recovered, owner->dropped_count);
    for (int64_t i = 0; status != AMP_OK && i < owner->dropped_count; i++)
        saved_clear(&owner->dropped[i].recovered);
    return status;
}

amp_status saved_check(const saved_tensor *self, const char *user, const char *what)
{
    if (self->value && (tensor_stamp_of(self->value).version != self->version ||
                        write_watch_sees_change(&self->watch, self->value)))
        return FAIL(AMP_ERR_STATE,
                    "backward: %s of %s, of shape %s, was changed in place after the forward pass; "
                    "change a copy, or wait until after backward",
                    what, user, SHAPE_TEXT(tensor_shape_of(self->value)));
    return AMP_OK;
}

amp_tensor *saved_unpack(saved_tensor *self, const char *user, const char *what)
{
    if (!self->source)
        return saved_check(self, user, what) == AMP_OK ? tensor_alias(self->value, NULL) : NULL;
    if (saved_is_empty(&self->source->dropped[self->index].recovered) &&
        run_again(self->source) != AMP_OK)
        return NULL;
    saved_tensor *recovered = &self->source->dropped[self->index].recovered;
    amp_tensor *value = saved_unpack(recovered, user, what);
    saved_clear(recovered);
    return value;
}

void saved_clear(saved_tensor *self)
{
    saved_tensor old = *self;
    *self = (saved_tensor){0};
    write_watch_end(old.value);
    amp_release(old.value);
    amp_release(old.source);
}

saving_mode saving_drop_into(recomputation *self)
{
    saving_mode before = mode;
    mode = (saving_mode){self, false};
    self->in_first_run = true;
    return before;
}

void saving_restore(saving_mode before)
{
    mode.owner->in_first_run = false;
    mode = before;
}

bool saving_is_checkpointed(void)
{
    return mode.owner != NULL;
}

amp_status saving_watch(amp_tensor *leaf)
{
    recomputation *owner = mode.recovers ? NULL : mode.owner;
    if (!owner)
        return AMP_OK;
    TRY(RESERVE(owner->watched, owner->watched_capacity, owner->watched_count + 1));
    owner->watched[owner->watched_count++] =
        (watched_leaf){amp_retain(leaf), amp_retain(leaf->storage), leaf->storage->version};
    return AMP_OK;
}

void recomputation_destroy(recomputation *self)
{
    for (int64_t i = 0; i < self->dropped_count; i++)
        saved_clear(&self->dropped[i].recovered);
    for (int64_t i = 0; i < self->watched_count; i++) {
        amp_release(self->watched[i].leaf);
        amp_release(self->watched[i].memory);
    }
    free(self->dropped);
    free(self->watched);
}

bool tape_is_recomputing(void)
{
    return recomputations_running > 0;
}
