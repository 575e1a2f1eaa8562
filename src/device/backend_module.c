#include "device/backend_module.h"

#include "base/error.h"
#include "base/options.h"
#include "device/device.h"

#include <ampkit/device.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define ENTRY "amp_backend_entry"

/* Recursive, since one back end may build on another. Not the global lock: drivers start slowly. */
static pthread_mutex_t loading = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void start_child(void)
{
    loading = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    for (int32_t i = 0; amp_device_type_name(i); i++) {
        device_type *type = device_type_named(amp_device_type_name(i));
        type->left_in_parent = type->module_is_attached;
    }
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

static amp_status read_entry(const char *call, amp_backend_module *ours,
                             const amp_backend_module *theirs)
{
    TRY(device_require_version(call, theirs->version));
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    TRY(require_pointer(ours->device_type, call, "the module's device_type"));
    return ours->open ? AMP_OK : FAIL(AMP_ERR_ARGUMENT, "%s: the module's open is NULL", call);
}

/* Runs the module's code apart from the thread's error record, which it leaves as it was. */
static const amp_backend *open_table(const amp_backend_module *module, const char *type_name,
                                     loader_reason *why)
{
    error_state *error = error_thread_state(), before = *error;
    *error = (error_state){0};
    const amp_backend *table = module->open(type_name);
    if (!table)
        snprintf(why->text, sizeof why->text, "%.383s",
                 error->code ? error->message : "its back end did not open, and did not say why");
    *error = before;
    return table;
}

static void attach_own(device_type *type)
{
    const amp_backend_module *module = loader_open_module(type->module, ENTRY, &type->absence);
    if (!module)
        return;
    error_state *error = error_thread_state(), before = *error;
    *error = (error_state){0};
    amp_backend_module ours = {0};
    const amp_backend *table = read_entry(type->module, &ours, module) == AMP_OK
                                   ? open_table(&ours, type->name, &type->absence)
                                   : NULL;
    type->module_is_attached = table && amp_backend_attach(type->name, table) == AMP_OK;
    if (error->code != AMP_OK)
        snprintf(type->absence.text, sizeof type->absence.text, "%.383s", error->message);
    *error = before;
}

void backend_module_attach_own(device_type *type)
{
    pthread_mutex_lock(&loading);
    if (!type->module_was_tried) {
        type->module_was_tried = true;
        attach_own(type);
    }
    pthread_mutex_unlock(&loading);
}

/* The type is registered last, so that a module which fails leaves nothing behind. */
static const char *attach_foreign(const char *call, const amp_backend_module *entry)
{
    amp_backend_module module = {0};
    if (read_entry(call, &module, entry) != AMP_OK)
        return NULL;
    device_type *type = device_type_named(module.device_type);
    if (type && type->loaded_from == entry)
        return type->name;
    if (type && device_require_no_backend(call, type) != AMP_OK)
        return NULL;

    loader_reason why;
    const amp_backend *table = open_table(&module, module.device_type, &why);
    if (!table)
        return FAIL_NULL(AMP_ERR_DEVICE, "%s: %s", call, why.text);
    amp_backend checked = {0};
    if (device_read_table(call, &checked, table) != AMP_OK)
        return NULL;
    if (!type && amp_device_type_register(module.device_type, module.autocast_dtype,
                                          module.policies_like) != AMP_OK)
        return NULL;
    if (amp_backend_attach(module.device_type, table) != AMP_OK)
        return NULL;
    type = device_type_named(module.device_type);
    type->loaded_from = entry;
    return type->name;
}

const char *amp_backend_load(const char *path)
{
    if (require_pointer(path, "backend_load", "the path") != AMP_OK)
        return NULL;
    loader_reason why;
    const amp_backend_module *entry = loader_open_path(path, ENTRY, &why);
    if (!entry)
        return FAIL_NULL(AMP_ERR_IO, "backend_load: %s", why.text);
    char call[256];
    snprintf(call, sizeof call, "backend_load: \"%.200s\"", path);
    pthread_mutex_lock(&loading);
    const char *name = attach_foreign(call, entry);
    pthread_mutex_unlock(&loading);
    return name;
}
