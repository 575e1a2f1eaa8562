#include "base/object.h"

#include "base/memory.h"

/* Objects that die while another is being destroyed wait here, so that freeing a
 * long chain takes no stack. */
static _Thread_local struct {
    object *waiting;
    bool draining;
} dead;

void *object_new(size_t size, void (*destroy)(void *self))
{
    object *self = memory_new(1, size);
    if (self) {
        atomic_init(&self->references, 1);
        self->destroy = destroy;
    }
    return self;
}

void object_holds_nothing(void *self)
{
    (void)self;
}

bool object_is_unique(const void *handle)
{
    const object *self = handle;
    return atomic_load_explicit(&self->references, memory_order_acquire) == 1;
}

void *amp_retain(void *handle)
{
    object *self = handle;
    if (self && self->destroy)
        atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return handle;
}

void amp_release(void *handle)
{
    object *self = handle;
    if (!self || !self->destroy ||
        atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) != 1)
        return;
    self->next_dead = dead.waiting;
    dead.waiting = self;
    if (dead.draining)
        return;
    dead.draining = true;
    while ((self = dead.waiting)) {
        dead.waiting = self->next_dead;
        self->destroy(self);
        free(self);
    }
    dead.draining = false;
}
