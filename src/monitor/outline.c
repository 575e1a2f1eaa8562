#include "monitor/outline.h"

#include "base/memory.h"
#include "base/options.h"

#include <stdio.h>
#include <string.h>

void amp_outline_init(amp_outline *described, size_t size)
{
    sized_init(described, size, &(amp_outline){0}, sizeof(amp_outline));
}

/* A module that is not the model's counts as part of the one that calls it. */
static int64_t enter(module_watcher *watcher, const amp_module *module)
{
    outline *self = (outline *)watcher;
    int64_t before = self->current, found = pointer_map_find(&self->by_module, module);
    watcher->leave(watcher, found >= 0 ? found : before);
    return before;
}

static void move_to(module_watcher *watcher, int64_t index)
{
    outline *self = (outline *)watcher;
    self->current = index;
    if (self->moved)
        self->moved(self);
}

/* The path is `name` under `prefix`. */
static amp_status add_entry(outline *self, amp_module *module, int64_t parent, const char *prefix,
                            const char *name)
{
    size_t bytes = strlen(prefix) + strlen(name) + 2;
    TRY(RESERVE(self->modules, self->capacity, self->count + 1));
    TRY(pointer_map_add(&self->by_module, module, self->count));
    char *path = memory_new(bytes, 1);
    if (!path)
        return AMP_ERR_MEMORY;
    snprintf(path, bytes, "%s%s%s", prefix, *prefix ? "." : "", name);
    self->modules[self->count++] = (module_entry){amp_retain(module), path, parent};
    return AMP_OK;
}

static amp_status add_children(outline *self, int64_t parent)
{
    const amp_module *module = self->modules[parent].module;
    for (int64_t i = 0; i < module->member_count; i++) {
        const member *next = &module->members[i];
        if (!next->child || pointer_map_find(&self->by_module, next->child) >= 0)
            continue;
        TRY(add_entry(self, next->child, parent, self->modules[parent].path, next->name));
        TRY(add_children(self, self->count - 1));
    }
    return AMP_OK;
}

static bool lies_under(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 && path[length] == '.';
}

/* Of `start` and the modules around it, the innermost that `path` lies under. */
static int64_t enclosing(const outline *self, int64_t start, const char *path)
{
    while (start > ROOT && !lies_under(path, self->modules[start].path))
        start = self->modules[start].parent;
    return start;
}

static amp_status add_described(const char *call, outline *self, const amp_outline *described)
{
    if (described->count < 0 || (described->count > 0 && !(described->modules && described->paths)))
        return FAIL(AMP_ERR_ARGUMENT, "%s: the outline has no list of modules and paths", call);
    for (int64_t i = 0; i < described->count; i++) {
        amp_module *module = described->modules[i];
        const char *path = described->paths[i];
        TRY(require_handle(module, call, "a module of the outline"));
        TRY(require_pointer(path, call, "a path of the outline"));
        if (pointer_map_find(&self->by_module, module) < 0)
            TRY(add_entry(self, module, enclosing(self, self->count - 1, path), "", path));
    }
    return AMP_OK;
}

/* Tensors usually come in the modules' order, so the search starts where the last one ended. */
static int64_t owner_of(const outline *self, const char *path, int64_t start)
{
    const char *dot = strrchr(path, '.');
    for (int64_t tried = 0; dot && tried < self->count; tried++) {
        int64_t index = (start + tried) % self->count;
        const char *candidate = self->modules[index].path;
        if (index > ROOT && lies_under(path, candidate) && path + strlen(candidate) == dot)
            return index;
    }
    return ROOT;
}

static amp_status add_state(outline *self, const amp_list *state, pointer_map *seen)
{
    self->state = amp_retain(amp_list_new());
    TRY(error_stuck());
    if (!(self->owners = memory_new(state ? (size_t)state->count : 0, sizeof *self->owners)))
        return AMP_ERR_MEMORY;
    int64_t owner = ROOT;
    for (int64_t i = 0; state && i < state->count; i++) {
        const list_entry *entry = &state->entries[i];
        if (pointer_map_find(seen, entry->tensor) >= 0)
            continue;
        TRY(pointer_map_add(seen, entry->tensor, 0));
        self->owners[self->state->count] = owner = owner_of(self, entry->name, owner);
        TRY(amp_list_append(self->state, entry->name, entry->tensor));
    }
    return AMP_OK;
}

amp_status outline_build(const char *call, outline *self, amp_module *model,
                         const amp_outline *described)
{
    amp_outline ours = {0};
    TRY(require_handle(model, call, "the model"));
    TRY(sized_read(call, &ours, sizeof ours, described));
    self->watcher = (module_watcher){enter, move_to};
    TRY(RESERVE(self->modules, self->capacity, 1));
    self->modules[self->count++] = (module_entry){0};
    TRY(add_entry(self, model, OUTSIDE, "", ""));
    TRY(described ? add_described(call, self, &ours) : add_children(self, ROOT));
    pointer_map seen = {0};
    amp_status status =
        add_state(self, described ? ours.state : amp_module_get_state(model), &seen);
    pointer_map_clear(&seen);
    return status;
}

void outline_destroy(outline *self)
{
    for (int64_t i = 0; i < self->count; i++) {
        amp_release(self->modules[i].module);
        free(self->modules[i].path);
    }
    free(self->modules);
    free(self->owners);
    amp_release(self->state);
    pointer_map_clear(&self->by_module);
}

bool outline_contains(const outline *self, int64_t outer, int64_t inner)
{
    while (inner > outer)
        inner = self->modules[inner].parent;
    return inner == outer;
}
