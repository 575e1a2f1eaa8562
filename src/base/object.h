/* Reference counting. Every handle starts with an `object`. */
#ifndef AMPKIT_BASE_OBJECT_H
#define AMPKIT_BASE_OBJECT_H

#include <ampkit/core.h>

#include <stdatomic.h>

typedef struct object {
    _Atomic int64_t references;
    /* Releases the object's members, not its own memory. NULL marks a static object. */
    void (*destroy)(void *self);
    struct object *next_dead;
} object;

/* A zeroed object of `size` bytes with one reference, which no scope owns. */
void *object_new(size_t size, void (*destroy)(void *self));

/* A `destroy` for objects that hold nothing. */
void object_holds_nothing(void *self);

/* Whether the caller's reference is the only one. */
bool object_is_unique(const void *handle);

#endif
