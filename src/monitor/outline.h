/* A model's modules and tensors, numbered and named. */
#ifndef AMPKIT_MONITOR_OUTLINE_H
#define AMPKIT_MONITOR_OUTLINE_H

#include "base/pointer_map.h"
#include "nn/module.h"
#include "nn/watch.h"
#include "tensor/list.h"

#include <ampkit/monitor.h>

/* Module indices: first what runs outside the model, then the model, then each module before its
 * children. A shared module has its first path. */
enum { OUTSIDE, ROOT };

typedef struct module_entry {
    amp_module *module; /* retained */
    char *path;         /* both are NULL for OUTSIDE */
    int64_t parent;
} module_entry;

/* It follows the thread from module to module while it is the thread's module watcher. */
typedef struct outline {
    module_watcher watcher;
    void (*moved)(struct outline *self); /* optional: `current` has changed */
    int64_t current;

    module_entry *modules;
    int64_t count, capacity;
    pointer_map by_module;
    amp_list *state; /* retained, with each tensor once */
    int64_t *owners; /* the index of the module that owns each */
} outline;

/* Fills in a zeroed outline, from `described` unless that is NULL. Needs an open scope. Destroy it
 * even after a failure. */
amp_status outline_build(const char *call, outline *self, amp_module *model,
                         const amp_outline *described);
void outline_destroy(outline *self);

/* Whether `inner` is `outer`, or lies in it. */
bool outline_contains(const outline *self, int64_t outer, int64_t inner);

#endif
