#include "device/device.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/warning.h"
#include "device/backend_module.h"

#include <ampkit/device.h>

#include <stdio.h>

enum { MAX_DEVICES_OF_A_TYPE = 1024 };

typedef struct attachment {
    amp_backend backend;
    device devices[];
} attachment;

static void *allocate_on(void *owner, size_t bytes)
{
    device *self = owner;
    /* A dummy, so that the launch which follows gives the real cause. */
    if (self->type->left_in_parent)
        return self;
    return self->backend->allocate(self->ref, bytes);
}

static void deallocate_on(void *owner, void *handle)
{
    device *self = owner;
    if (!self->type->left_in_parent)
        self->backend->deallocate(self->ref, handle);
}

static void init_device(device *self, device_type *type, const amp_backend *backend, int32_t index)
{
    if (type == device_type_host())
        snprintf(self->name, sizeof self->name, "%s", type->name);
    else
        snprintf(self->name, sizeof self->name, "%s:%d", type->name, index);
    self->type = type;
    self->backend = backend;
    self->ref = (amp_backend_device){backend->context, index};
    self->memory.allocate = allocate_on;
    self->memory.deallocate = deallocate_on;
    self->memory.owner = self;
    self->memory.is_device_memory = !device_has(self, AMP_BACKEND_HOST_MEMORY);
}

/* AMP_ERR_STATE, with no error recorded, if the type has a back end already. */
static amp_status attach(device_type *type, const amp_backend *backend)
{
    attachment *made = memory_new(1, sizeof *made + (size_t)backend->device_count * sizeof(device));
    if (!made)
        return AMP_ERR_MEMORY;
    made->backend = *backend;
    for (int32_t i = 0; i < backend->device_count; i++)
        init_device(&made->devices[i], type, &made->backend, i);
    attachment *none = NULL;
    if (atomic_compare_exchange_strong(&type->attachment, &none, made))
        return AMP_OK;
    free(made);
    return AMP_ERR_STATE;
}

/* NULL if the type has no back end, or if memory ran out for its built-in one. */
static attachment *attachment_of(device_type *type)
{
    attachment *attached = atomic_load_explicit(&type->attachment, memory_order_acquire);
    if (attached)
        return attached;
    if (type->builtin) {
        amp_backend backend;
        type->builtin(&backend);
        attach(type, &backend);
    } else if (type->module) {
        backend_module_attach_own(type);
    }
    return atomic_load(&type->attachment);
}

/* For a type that attachment_of() has found no back end for. */
static const char *why_absent(const device_type *type)
{
    return type->module ? type->absence.text : "no back end is attached";
}

static attachment *require_attachment(const char *call, device_type *type)
{
    attachment *attached = type ? attachment_of(type) : NULL;
    if (!attached && type && !type->builtin)
        error_record(AMP_ERR_DEVICE, "%s: there is no %s device: %s", call, type->name,
                     why_absent(type));
    return attached;
}

device *device_find(const char *call, const char *name)
{
    int32_t index = 0;
    attachment *attached = require_attachment(call, device_type_parse(call, name, &index));
    if (!attached)
        return NULL;
    index = index < 0 ? 0 : index;
    if (index >= attached->backend.device_count)
        return FAIL_NULL(AMP_ERR_DEVICE, "%s: there is no device \"%s\": its type has %d", call,
                         name, attached->backend.device_count);
    return &attached->devices[index];
}

device *device_host(void)
{
    attachment *attached = attachment_of(device_type_host());
    return attached ? &attached->devices[0] : NULL;
}

amp_status device_fail_forked(const device *self)
{
    return FAIL(AMP_ERR_DEVICE,
                "%s was started before this process was forked, and its driver does not survive "
                "that; fork first, or spawn a new process",
                self->name);
}

static _Thread_local bool lacks_operand;

void device_note_missing_operand(void)
{
    lacks_operand = true;
}

bool device_lacks_operand(void)
{
    if (lacks_operand && error_stuck() == AMP_OK)
        lacks_operand = false;
    return lacks_operand;
}

amp_status device_outcome(const device *self, const char *function, amp_status status)
{
    if (status == AMP_OK)
        return AMP_OK;
    const error_state *error = error_thread_state();
    if (error->code != status || error->stuck != error->sticky)
        error_record(status, "%s: the back end's %s failed and did not say why", self->name,
                     function);
    return status;
}

bool device_warn_if_missing(device_type *type, int32_t index, const char *feature)
{
    /* As in PyTorch, a name with an index is not checked against the hardware. */
    if (!type->needs_hardware || index >= 0)
        return false;
    const attachment *attached = attachment_of(type);
    if (attached && attached->backend.device_count > 0)
        return false;
    warning_emit(AMP_WARNING_USAGE, "there is no %s device, so %s is disabled (%s)", type->name,
                 feature, attached ? "its back end found none" : why_absent(type));
    return true;
}

amp_status amp_device_type_get_info(const char *device_type_name, amp_device_type_info *info,
                                    size_t size)
{
    device_type *type = device_type_parse("device_type_get_info", device_type_name, NULL);
    if (!type)
        return error_last();
    const attachment *attached = attachment_of(type);
    amp_device_type_info ours = {.name = type->name,
                                 .description = why_absent(type),
                                 .isa = "",
                                 .autocast_dtype = type->autocast_dtype};
    if (attached) {
        const amp_backend *backend = &attached->backend;
        ours.description = backend->description ? backend->description : "";
        ours.isa = backend->isa ? backend->isa : "";
        ours.device_count = backend->device_count;
    }
    return sized_write("device_type_get_info", info, size, &ours, sizeof ours);
}

const char *amp_device_description(const char *device_name)
{
    const device *self = device_find("device_description", device_name);
    if (!self)
        return NULL;
    const amp_backend *backend = self->backend;
    const char *text = backend->describe ? backend->describe(self->ref) : backend->description;
    return text ? text : "";
}

void amp_backend_init(amp_backend *backend, size_t size)
{
    static const amp_backend defaults = {.device_count = 1};
    sized_init(backend, size, &defaults, sizeof defaults);
}

static const char *first_missing_function(const amp_backend *backend)
{
    const struct {
        const char *name;
        bool present;
    } required[] = {
        {"allocate", backend->allocate},       {"deallocate", backend->deallocate},
        {"upload", backend->upload},           {"download", backend->download},
        {"synchronize", backend->synchronize}, {"copy", backend->copy},
        {"pointwise", backend->pointwise},     {"reduce", backend->reduce},
        {"matmul", backend->matmul},           {"random", backend->random},
        {"gather", backend->gather},           {"scatter_add", backend->scatter_add},
    };
    for (int32_t i = 0; i < COUNT_OF(required); i++)
        if (!required[i].present)
            return required[i].name;
    return NULL;
}

amp_status device_require_version(const char *call, int32_t version)
{
    if (version > AMP_BACKEND_VERSION)
        return FAIL(AMP_ERR_UNSUPPORTED,
                    "%s: the back end has version %d of backend.h, and ampkit %s knows up to %d; "
                    "upgrade ampkit, or rebuild the back end against this one",
                    call, version, amp_version(), AMP_BACKEND_VERSION);
    if (version < 1)
        return FAIL(AMP_ERR_ARGUMENT, "%s: set the version to AMP_BACKEND_VERSION", call);
    return AMP_OK;
}

static amp_status fail_attached(const char *call, const device_type *type)
{
    return FAIL(AMP_ERR_STATE, "%s: %s has a back end already", call, type->name);
}

/* One of the library's own modules may be replaced if it has not been used yet. */
amp_status device_require_no_backend(const char *call, device_type *type)
{
    return type->builtin || atomic_load(&type->attachment) ? fail_attached(call, type) : AMP_OK;
}

amp_status device_read_table(const char *call, amp_backend *ours, const amp_backend *theirs)
{
    TRY(require_pointer(theirs, call, "the back end"));
    TRY(device_require_version(call, theirs->version));
    TRY(sized_read(call, ours, sizeof *ours, theirs));
    if (ours->device_count < 0 || ours->device_count > MAX_DEVICES_OF_A_TYPE)
        return FAIL(AMP_ERR_ARGUMENT, "%s: a device_count of %d is outside 0 to %d", call,
                    ours->device_count, MAX_DEVICES_OF_A_TYPE);
    const char *missing = first_missing_function(ours);
    if (missing)
        return FAIL(AMP_ERR_ARGUMENT, "%s: the required function \"%s\" is missing", call, missing);
    return AMP_OK;
}

amp_status amp_backend_attach(const char *device_type_name, const amp_backend *backend)
{
    const char *call = "backend_attach";
    device_type *type = device_type_parse(call, device_type_name, NULL);
    if (!type)
        return error_last();
    amp_backend ours = {0};
    TRY(device_read_table(call, &ours, backend));
    TRY(device_require_no_backend(call, type));
    amp_status status = attach(type, &ours);
    return status == AMP_ERR_STATE ? fail_attached(call, type) : status;
}

amp_status amp_backend_get(const char *device_type_name, amp_backend *backend, size_t size)
{
    const char *call = "backend_get";
    attachment *attached =
        require_attachment(call, device_type_parse(call, device_type_name, NULL));
    if (!attached)
        return error_last();
    return sized_write(call, backend, size, &attached->backend, sizeof attached->backend);
}
