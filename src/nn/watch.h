/* The hook by which a higher layer sees this thread enter and leave modules. */
#ifndef AMPKIT_NN_WATCH_H
#define AMPKIT_NN_WATCH_H

#include <ampkit/nn.h>

/* The start of a watcher's own struct. `leave` gets what its `enter` returned, also when a scope
 * unwinds the module. */
typedef struct module_watcher {
    int64_t (*enter)(struct module_watcher *self, const amp_module *module);
    void (*leave)(struct module_watcher *self, int64_t entered);
} module_watcher;

/* For the calling thread. NULL for none. */
void module_set_watcher(module_watcher *watcher);

#endif
