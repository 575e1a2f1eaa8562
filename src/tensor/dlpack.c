#include "base/memory.h"
#include "formats/dlpack_layout.h"
#include "tensor/borrow.h"
#include "tensor/fingerprint.h"

#include <ampkit/dlpack.h>

/* ---- Out ---- */

typedef struct dlpack_export {
    union {
        dl_versioned versioned;
        dl_unversioned unversioned;
    } managed;
    storage *storage;
    tensor_layout layout;
} dlpack_export;

static void release_export(dlpack_export *self)
{
    storage_count_borrower(self->storage, -1);
    amp_release(self->storage);
    free(self);
}

static void delete_versioned(dl_versioned *managed)
{
    release_export(managed->context);
}

static void delete_unversioned(dl_unversioned *managed)
{
    release_export(managed->context);
}

/* A stride that reaches no second element may be anything, and PyTorch aborts on a negative one. */
static tensor_layout exported_layout(const amp_tensor *tensor)
{
    tensor_layout layout = tensor->layout;
    for (int32_t d = 0; d < layout.shape.ndim; d++)
        if (layout.shape.dims[d] == 1 || tensor_numel(tensor) == 0)
            layout.strides[d] = llabs(layout.strides[d]);
    return layout;
}

static dlpack_export *export_tensor(const amp_tensor *tensor, dl_tensor *described)
{
    if (tensor_require(tensor, "to_dlpack", "the tensor") != AMP_OK ||
        tensor_prepare_access(tensor, "to_dlpack") != AMP_OK)
        return NULL;
    if (tensor_device(tensor) != device_host())
        return FAIL_NULL(AMP_ERR_DEVICE, "to_dlpack: the tensor is on %s; move it to the CPU first",
                         tensor_device(tensor)->name);
    dlpack_export *self = memory_new(1, sizeof *self);
    if (!self)
        return NULL;
    self->storage = amp_retain(tensor->storage);
    self->layout = exported_layout(tensor);
    storage_count_borrower(self->storage, 1);
    write_watch_note_loan(self->storage);
    const dtype_traits *traits = dtype_traits_of(tensor->dtype);
    amp_buffer first = tensor_buffer(tensor);
    *described =
        (dl_tensor){.data = tensor_numel(tensor) ? (char *)first.handle + first.offset : NULL,
                    .device_type = DL_CPU,
                    .ndim = self->layout.shape.ndim,
                    .type_code = traits->dlpack_code,
                    .bits = (uint8_t)traits->bits,
                    .lanes = (uint16_t)traits->lanes,
                    .shape = self->layout.shape.dims,
                    .strides = self->layout.strides};
    return self;
}

dl_versioned *amp_to_dlpack(amp_tensor *tensor)
{
    dl_tensor described;
    dlpack_export *self = export_tensor(tensor, &described);
    if (!self)
        return NULL;
    self->managed.versioned =
        (dl_versioned){.major = DL_MAJOR_VERSION,
                       .minor = described.type_code > DL_BOOL,
                       .context = self,
                       .deleter = delete_versioned,
                       .flags = storage_why_unwritable(self->storage) ? DL_READ_ONLY : 0,
                       .tensor = described};
    return &self->managed.versioned;
}

dl_unversioned *amp_to_dlpack_unversioned(amp_tensor *tensor)
{
    dl_tensor described;
    dlpack_export *self = export_tensor(tensor, &described);
    if (!self)
        return NULL;
    if (storage_why_unwritable(self->storage)) {
        release_export(self);
        return FAIL_NULL(AMP_ERR_UNSUPPORTED, "to_dlpack: read-only memory needs DLPack 1.0");
    }
    self->managed.unversioned = (dl_unversioned){described, self, delete_unversioned};
    return &self->managed.unversioned;
}

/* ---- In ---- */

static amp_status read_dtype(const dl_tensor *theirs, amp_dtype *dtype)
{
    for (int32_t i = AMP_DTYPE_DEFAULT + 1; i < dtype_count; i++) {
        const dtype_traits *ours = &dtype_table[i];
        if (theirs->type_code != ours->dlpack_code || theirs->bits != ours->bits)
            continue;
        *dtype = (amp_dtype)i;
        if (theirs->lanes == ours->lanes)
            return AMP_OK;
        if (ours->lanes > 1)
            return FAIL(AMP_ERR_DTYPE, "from_dlpack: %s has %d lanes, and this array has %d",
                        ours->name, ours->lanes, theirs->lanes);
    }
    static const char *const kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex"};
    return FAIL(
        AMP_ERR_DTYPE, "from_dlpack: ampkit has no %s%d%s; convert it to float32 or int64 first",
        theirs->type_code < COUNT_OF(kinds) ? kinds[theirs->type_code] : "such type of width ",
        theirs->bits, theirs->lanes == 1 ? "" : " vectors");
}

static amp_tensor *import_tensor(const dl_tensor *theirs, foreign_memory memory)
{
    amp_dtype dtype = AMP_DTYPE_DEFAULT;
    if (theirs->device_type != DL_CPU)
        return FAIL_NULL(AMP_ERR_DEVICE,
                         "from_dlpack: the memory is on DLPack device type %d, not the CPU",
                         theirs->device_type);
    tensor_shape shape;
    if (read_dtype(theirs, &dtype) != AMP_OK ||
        shape_read("from_dlpack", &shape, theirs->shape, theirs->ndim) != AMP_OK)
        return NULL;
    memory.data = theirs->data ? (char *)theirs->data + theirs->byte_offset : NULL;
    return tensor_borrow("from_dlpack", "the data", memory, dtype, &shape, theirs->strides);
}

static void give_back_versioned(void *owner)
{
    dl_versioned *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

static void give_back_unversioned(void *owner)
{
    dl_unversioned *managed = owner;
    if (managed->deleter)
        managed->deleter(managed);
}

amp_tensor *amp_from_dlpack(dl_versioned *managed)
{
    if (require_handle(managed, "from_dlpack", "the managed tensor") != AMP_OK)
        return NULL;
    if (managed->major != DL_MAJOR_VERSION)
        return FAIL_NULL(AMP_ERR_UNSUPPORTED,
                         "from_dlpack: this is DLPack %u.%u, and ampkit reads 1.x", managed->major,
                         managed->minor);
    if (managed->flags & DL_IS_SUBBYTE_TYPE_PADDED && managed->tensor.bits < 8)
        return FAIL_NULL(
            AMP_ERR_DTYPE,
            "from_dlpack: its %d-bit values are padded to bytes, and ampkit's are packed",
            managed->tensor.bits);
    return import_tensor(&managed->tensor,
                         (foreign_memory){.read_only = (managed->flags & DL_READ_ONLY) != 0,
                                          .give_back = give_back_versioned,
                                          .owner = managed});
}

amp_tensor *amp_from_dlpack_unversioned(dl_unversioned *managed)
{
    if (require_handle(managed, "from_dlpack", "the managed tensor") != AMP_OK)
        return NULL;
    return import_tensor(&managed->tensor,
                         (foreign_memory){.give_back = give_back_unversioned, .owner = managed});
}
