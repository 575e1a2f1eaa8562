#include "tensor/torch_layout.h"

#include "base/integer.h"
#include "base/memory.h"
#include "tensor/launch.h"

#include <ampkit/torch_layout.h>

/* ---- From a storage's PyTorch layout to its views' ---- */

/* Dimensions that are contiguous in both layouts are merged, so that views may cross them. */
amp_status torch_layout_set(amp_tensor *tensor, const tensor_layout *torch_layout)
{
    if (tensor_numel(tensor) == 0 || layout_overlaps_itself(torch_layout))
        return AMP_OK;
    tensor_layout *map = memory_new(1, sizeof *map);
    if (!map)
        return AMP_ERR_MEMORY;
    int32_t order[AMP_MAX_DIMS] = {0};
    layout_order(&tensor->layout, order);
    for (int32_t i = 0; i < torch_layout->shape.ndim; i++) {
        int64_t size = torch_layout->shape.dims[order[i]], stride = torch_layout->strides[order[i]];
        if (size == 1)
            continue;
        if (map->shape.ndim == 0 || map->strides[map->shape.ndim - 1] != size * stride)
            map->shape.dims[map->shape.ndim++] = 1;
        map->shape.dims[map->shape.ndim - 1] *= size;
        map->strides[map->shape.ndim - 1] = stride;
    }
    map->offset = torch_layout->offset;
    tensor->storage->torch_layout = map;
    return AMP_OK;
}

/* The PyTorch stride for a step of `distance` elements. Adds `times` such steps to `reach`, which
 * has a position for each of the map's dimensions. */
static int64_t map_step(const tensor_layout *map, int64_t distance, int64_t times, int64_t *reach)
{
    int64_t mapped = 0;
    for (int32_t d = map->shape.ndim - 1; d >= 0; d--) {
        int64_t digit = d > 0 ? distance % map->shape.dims[d] : distance;
        mapped += digit * map->strides[d];
        reach[d] += digit * times;
        distance /= map->shape.dims[d];
    }
    return mapped;
}

/* False, with `layout` unchanged, if no strides describe the view: it runs over the end of one of
 * the map's dimensions. */
static bool map_layout(const tensor_layout *map, tensor_layout *layout)
{
    int64_t reach[AMP_MAX_DIMS] = {0}, inner = 1;
    tensor_layout mapped = {.shape = layout->shape};
    mapped.offset = map->offset + map_step(map, layout->offset, 1, reach);
    for (int32_t d = layout->shape.ndim - 1; d >= 0; d--) {
        int64_t size = layout->shape.dims[d];
        mapped.strides[d] = size > 1 ? map_step(map, layout->strides[d], size - 1, reach) : inner;
        inner = mapped.strides[d] * max_int(size, 1);
    }
    for (int32_t d = 0; d < map->shape.ndim; d++)
        if (reach[d] >= map->shape.dims[d])
            return false;
    *layout = mapped;
    return true;
}

tensor_layout torch_layout_of(const amp_tensor *tensor)
{
    tensor_layout layout = tensor->layout;
    if (tensor->storage->torch_layout)
        map_layout(tensor->storage->torch_layout, &layout);
    return layout;
}

void tensor_tie_copy(amp_tensor *copy, const amp_tensor *original, bool is_snapshot)
{
    copy->storage->original = amp_retain(original->storage);
    copy->storage->original_version = tensor_stamp_of(original).version;
    copy->storage->is_snapshot = is_snapshot;
}

/* ---- PyTorch's rules ---- */

/* Positive if `inner` belongs outside `outer`, negative if not, and 0 if no input tells. The
 * first input that is not broadcast along either decides. */
static int compare_dims(const tensor_layout *inputs, int32_t count, int32_t inner, int32_t outer)
{
    for (const tensor_layout *each = inputs; each < inputs + count; each++) {
        int64_t a = llabs(each->strides[inner]), b = llabs(each->strides[outer]);
        if (a == 0 || b == 0)
            continue;
        if (a != b)
            return a > b ? 1 : -1;
        if (each->shape.dims[inner] > each->shape.dims[outer])
            return 1;
    }
    return 0;
}

/* An insertion sort from the innermost dimension out, which steps over those that nothing ranks. */
tensor_layout layout_ordered_by(const tensor_layout *inputs, int32_t count)
{
    tensor_layout result = {.shape = inputs->shape};
    int32_t ndim = result.shape.ndim, order[AMP_MAX_DIMS] = {0};
    for (int32_t i = 0; i < ndim; i++) {
        order[i] = ndim - 1 - i;
        for (int32_t at = i, before = i - 1, sign = 0; before >= 0 && sign >= 0; before--) {
            sign = compare_dims(inputs, count, order[before], order[at]);
            if (sign <= 0)
                continue;
            int32_t moved = order[at];
            order[at] = order[before];
            order[at = before] = moved;
        }
    }
    int64_t stride = 1;
    for (int32_t i = 0; i < ndim; i++) {
        result.strides[order[i]] = stride;
        stride *= max_int(result.shape.dims[order[i]], 1);
    }
    return result;
}

tensor_layout torch_layout_like(const tensor_shape *shape, amp_tensor *const *inputs, int32_t count)
{
    bool is_plain = true;
    for (int32_t i = 0; i < count && is_plain; i++)
        is_plain = !inputs[i]->storage->torch_layout && layout_is_contiguous(&inputs[i]->layout);
    if (is_plain || count > AMP_MAX_PROGRAM_OPERANDS)
        return layout_dense(shape);
    tensor_layout layouts[AMP_MAX_PROGRAM_OPERANDS];
    for (int32_t i = 0; i < count; i++) {
        tensor_layout own = torch_layout_of(inputs[i]);
        layouts[i] = layout_expanded(&own, shape);
    }
    return layout_ordered_by(layouts, count);
}

bool torch_layout_is_channels_last(const amp_tensor *tensor)
{
    int32_t ndim = tensor->layout.shape.ndim;
    if ((ndim != 4 && ndim != 5) || tensor_numel(tensor) == 0)
        return false;
    tensor_layout layout = torch_layout_of(tensor);
    int64_t least = 1;
    for (int32_t i = 0; i < ndim; i++) {
        int32_t d = i == 0 ? 1 : i == ndim - 1 ? 0 : ndim - i; /* from the inside out */
        /* One pixel of one channel fits both orders, and counts as contiguous. */
        if (layout.strides[d] < least || (d == 0 && least == layout.strides[1]))
            return false;
        least = layout.strides[d] * layout.shape.dims[d];
    }
    return true;
}

/* ---- The public API ---- */

/* The storage and layout that PyTorch would report. A tied copy stands for its original for as long
 * as it cannot be written. */
static const storage *locate(const amp_tensor *tensor, tensor_layout *layout, bool *is_mapped)
{
    const storage *memory = tensor->storage;
    *layout = tensor->layout;
    *is_mapped = memory->torch_layout && map_layout(memory->torch_layout, layout);
    while (*is_mapped && memory->torch_layout && memory->original &&
           !storage_is_unique(memory->original))
        memory = memory->original;
    return memory;
}

amp_status amp_torch_get_layout(const amp_tensor *tensor, amp_torch_layout *described)
{
    TRY(tensor_require(tensor, "torch_get_layout", "the tensor"));
    TRY(require_pointer(described, "torch_get_layout", "the result"));
    tensor_layout layout;
    bool is_mapped = false;
    const storage *memory = locate(tensor, &layout, &is_mapped);
    /* A view that the PyTorch layout cannot describe gets another storage id, and its real
     * strides. */
    *described =
        (amp_torch_layout){.storage_id = (uintptr_t)memory + (memory->torch_layout && !is_mapped),
                           .offset = layout.offset,
                           .is_contiguous = layout_is_contiguous(&layout)};
    for (int32_t d = 0; d < layout.shape.ndim; d++)
        described->strides[d] = layout.strides[d];
    return AMP_OK;
}

static amp_tensor *vector_over(const storage *memory, amp_dtype dtype)
{
    int64_t bytes = memory->bytes + memory->foreign_bytes; /* one of them is 0 */
    if (bytes < 0)
        return FAIL_NULL(AMP_ERR_UNSUPPORTED,
                         "torch_storage: the memory was imported with a negative stride");
    tensor_layout all = {{1, {bytes / dtype_bytes(dtype)}}, {1}, 0};
    return tensor_alias_memory((storage *)memory, &all, dtype);
}

static amp_tensor *in_torch_order(amp_tensor *vector)
{
    const tensor_layout *map = vector->storage->torch_layout;
    tensor_layout dense = layout_dense(&map->shape);
    amp_tensor *ordered = tensor_zeros(
        tensor_device(vector), &(tensor_shape){1, {map->offset + layout_span(map)}}, vector->dtype);
    tensor_copy(tensor_alias(ordered, map), tensor_alias(vector, &dense));
    return ordered;
}

amp_tensor *amp_torch_storage(const amp_tensor *tensor)
{
    const char *call = "torch_storage";
    if (tensor_require(tensor, call, "the tensor") != AMP_OK ||
        tensor_check_current(tensor, call) != AMP_OK ||
        tensor_prepare_access(tensor, call) != AMP_OK)
        return NULL;
    tensor_layout layout;
    bool is_mapped = false;
    const storage *memory = locate(tensor, &layout, &is_mapped);
    amp_scope scope = amp_scope_begin();
    amp_tensor *vector = vector_over(memory, tensor->dtype);
    return scope_return(scope, vector && is_mapped && memory->torch_layout ? in_torch_order(vector)
                                                                           : vector);
}

static bool fits_in(const tensor_layout *layout, int64_t count)
{
    int64_t last = layout->offset, span = 0;
    bool fits = last >= 0;
    for (int32_t d = 0; fits && d < layout->shape.ndim; d++)
        fits = layout->strides[d] >= 0 &&
               !__builtin_mul_overflow(layout->strides[d], layout->shape.dims[d], &span) &&
               !__builtin_add_overflow(last, max_int(span - layout->strides[d], 0), &last);
    return fits && (last < count || shape_numel(&layout->shape) == 0);
}

amp_tensor *amp_from_storage(const amp_tensor *memory, const int64_t *shape, int32_t ndim,
                             const amp_torch_layout *described)
{
    tensor_layout layout = {0};
    if (tensor_require(memory, "from_storage", "the storage") != AMP_OK ||
        require_pointer(described, "from_storage", "the layout") != AMP_OK ||
        shape_read("from_storage", &layout.shape, shape, ndim) != AMP_OK ||
        shape_check("from_storage", &layout.shape) != AMP_OK)
        return NULL;
    layout.offset = shape_numel(&layout.shape) > 0 ? described->offset : 0;
    for (int32_t d = 0; d < ndim; d++)
        layout.strides[d] = described->strides[d];
    if (memory->layout.shape.ndim != 1 || !layout_is_contiguous(&memory->layout) ||
        !fits_in(&layout, tensor_numel(memory)))
        return FAIL_NULL(
            AMP_ERR_SHAPE,
            "from_storage: with that offset and those strides, shape %s does not lie in a "
            "contiguous vector of shape %s",
            SHAPE_TEXT(&layout.shape), SHAPE_TEXT(tensor_shape_of(memory)));
    layout.offset += memory->layout.offset;
    return tensor_alias(memory, &layout);
}
