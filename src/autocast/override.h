/* Overrides, and what autocast decides for an op after applying them. */
#ifndef AMPKIT_AUTOCAST_OVERRIDE_H
#define AMPKIT_AUTOCAST_OVERRIDE_H

#include "autocast/state.h"
#include "base/object.h"

typedef enum override_kind {
    PINS_OP,     /* the op called `name` */
    PINS_MODULE, /* `module`, once it runs */
    PINS_ALL     /* everything, since that module is running */
} override_kind;

/* A node of an immutable linked list, so a captured state can share it. */
typedef struct override {
    object object;
    struct override *outer;
    override_kind kind;
    amp_policy policy;
    bool drops_recipe;
    void *module; /* retained */
    char name[];
} override;

/* Opens a region that amp_override_end() closes. `module` is NULL for an op. */
amp_status override_begin(const char *name, void *module, amp_policy policy);
amp_status override_failed(amp_status status);

/* Whether an override of `name` pins the op called `op`. */
bool override_name_covers(const char *name, const char *op);

typedef struct pinning {
    void *module; /* NULL pins every op from now on */
    const char *name;
    amp_policy policy; /* AMP_POLICY_NONE: the table decides, whatever an outer module's pin says */
    bool drops_recipe; /* a layer that has one runs as a plain linear layer */
} pinning;

/* Opens one such region for all of them. */
amp_status override_begin_pins(const pinning *pins, int64_t count);

/* Call these around a module's forward. */
amp_status override_enter_module(const void *module);
amp_status override_enter_failed(amp_status status);
bool override_leave_module(void);

typedef struct autocast_decision {
    amp_policy policy;
    const override *cause; /* NULL if the table decided */
} autocast_decision;

/* For a device type whose autocast is on. */
autocast_decision autocast_decide(const char *op, const device_type *type,
                                  bool follows_module_pins);

/* Whether the running module's pin drops recipes. */
bool override_drops_recipe(void);

#endif
