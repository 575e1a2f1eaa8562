/* Reading and writing through masks and tensors of indices. The indexed dimensions become the rows
 * of a table, so that both are embeddings. */
#include "autocast/state.h"
#include "base/memory.h"
#include "ops/assign.h"
#include "ops/indexing.h"

/* ---- From indices to rows ---- */

typedef struct selection {
    amp_tensor *rows;  /* of the table, in the shape that the indices broadcast to */
    dim_set dims;      /* the indexed ones */
    int32_t next;      /* the dimension that the next index is for */
    int32_t place;     /* where the dimensions of `rows` go in the result */
    int64_t row_count; /* the product of the indexed sizes */
} selection;

/* The row-major positions of a mask's true elements. Their count shapes the result, so the host
 * must read them. */
static amp_tensor *true_positions(amp_tensor *mask)
{
    int64_t size = tensor_numel(mask), count = 0;
    int64_t *values = memory_new((size_t)size, sizeof *values);
    if (values && amp_tensor_read(mask, values, AMP_INT64, size) == AMP_OK)
        for (int64_t i = 0; i < size; i++)
            if (values[i])
                values[count++] = i;
    amp_tensor *positions = amp_from_data(values, &count, 1, AMP_INT64, "cpu");
    free(values);
    return positions;
}

static int32_t dims_covered(const amp_tensor *index)
{
    return !amp_is_none(index) && index->dtype == AMP_BOOL ? index->layout.shape.ndim : 1;
}

static amp_status check_index(const char *call, const tensor_shape *shape, int32_t dim,
                              const amp_tensor *index)
{
    TRY(require_handle(index, call, "an index (amp_none() takes a whole dimension)"));
    if (index->dtype == AMP_UINT8) /* PyTorch reads a mask, and NumPy positions */
        return FAIL(AMP_ERR_INDEX, "%s: a uint8 index is ambiguous; give bool for a mask, or int64",
                    call);
    int32_t covered = dims_covered(index);
    if (covered == 0)
        return FAIL(AMP_ERR_UNSUPPORTED, "%s: a mask needs at least one dimension", call);
    if (dim + covered > shape->ndim)
        return FAIL(AMP_ERR_INDEX, "%s: too many indices for shape %s", call, SHAPE_TEXT(shape));
    for (int32_t d = 0; !amp_is_none(index) && index->dtype == AMP_BOOL && d < covered; d++)
        if (index->layout.shape.dims[d] != shape->dims[dim + d])
            return FAIL(AMP_ERR_INDEX,
                        "%s: a mask of shape %s does not fit shape %s at dimension %d", call,
                        SHAPE_TEXT(tensor_shape_of(index)), SHAPE_TEXT(shape), dim);
    return AMP_OK;
}

static amp_status add_index(const char *call, selection *self, amp_tensor *x, amp_tensor *index)
{
    const tensor_shape *shape = tensor_shape_of(x);
    int32_t dim = self->next;
    TRY(check_index(call, shape, dim, index));
    self->next += dims_covered(index);
    if (amp_is_none(index))
        return AMP_OK;
    bool is_mask = index->dtype == AMP_BOOL;
    int64_t size = is_mask ? tensor_numel(index) : shape->dims[dim];
    amp_tensor *positions =
        amp_to_device(is_mask ? true_positions(index) : checked_indices(index, shape, dim, true),
                      tensor_device(x)->name);
    TRY(error_stuck());
    if (self->rows) {
        tensor_shape joint = *tensor_shape_of(self->rows);
        if (!shape_broadcast(&joint, tensor_shape_of(positions)))
            return FAIL(AMP_ERR_INDEX, "%s: indices of shapes %s and %s do not broadcast", call,
                        SHAPE_TEXT(&joint), SHAPE_TEXT(tensor_shape_of(positions)));
        positions = amp_add(amp_mul(self->rows, amp_scalar_int(size)), positions);
    }
    /* Indices that stand apart put their dimensions first. */
    if (!self->rows || !dim_set_has(self->dims, dim - 1))
        self->place = self->rows ? 0 : dim;
    self->rows = positions;
    self->dims |= ((dim_set)1 << self->next) - ((dim_set)1 << dim);
    self->row_count *= size;
    return error_stuck();
}

static amp_status select_rows(const char *call, selection *self, amp_tensor *x,
                              amp_tensor *const *indices, int32_t count)
{
    *self = (selection){.row_count = 1};
    TRY(tensor_require(x, call, "x"));
    if (count > 0)
        TRY(require_pointer((const void *)indices, call, "the list of indices"));
    for (int32_t i = 0; i < count; i++)
        TRY(add_index(call, self, x, indices[i]));
    if (!self->rows)
        return FAIL(AMP_ERR_ARGUMENT, "%s: at least one index must be a tensor", call);
    if (self->rows->layout.shape.ndim + x->layout.shape.ndim - __builtin_popcount(self->dims) >
        AMP_MAX_DIMS)
        return FAIL(AMP_ERR_SHAPE, "%s: the result would have more than %d dimensions", call,
                    AMP_MAX_DIMS);
    return AMP_OK;
}

/* ---- Between tensors and tables ---- */

/* Moves the dimensions in `set` to the front, or with `back` from there to their places. */
static amp_tensor *moved(amp_tensor *x, dim_set set, bool back)
{
    if (!x || (set & (set + 1)) == 0)
        return x;
    int64_t order[AMP_MAX_DIMS] = {0};
    int32_t front = 0, rest = __builtin_popcount(set), ndim = x->layout.shape.ndim;
    for (int32_t d = 0; d < ndim; d++) {
        int32_t to = dim_set_has(set, d) ? front++ : rest++;
        order[back ? d : to] = back ? to : d;
    }
    return amp_permute(x, order, ndim);
}

/* A row for each position in the dimensions of `set`. */
static amp_tensor *as_table(amp_tensor *x, dim_set set)
{
    if (!x)
        return NULL;
    tensor_shape rows = shape_reduced(tensor_shape_of(x), ~set, false);
    tensor_shape row = shape_reduced(tensor_shape_of(x), set, false);
    return amp_reshape(moved(x, set, false), AMP_DIMS(shape_numel(&rows), shape_numel(&row)));
}

/* Undoes as_table() for a tensor of that shape. */
static amp_tensor *from_table(amp_tensor *table, const tensor_shape *shape, dim_set set)
{
    tensor_shape ordered = shape_reduced(shape, ~set, false);
    for (int32_t d = 0; d < shape->ndim; d++)
        if (!dim_set_has(set, d))
            ordered.dims[ordered.ndim++] = shape->dims[d];
    return moved(reshape_to(table, &ordered), set, true);
}

/* The dimensions of x[indices] that come from the indices. */
static dim_set picked_dims(const selection *self)
{
    return (((dim_set)1 << self->rows->layout.shape.ndim) - 1) << self->place;
}

static tensor_shape picked_shape(const selection *self, const amp_tensor *x)
{
    tensor_shape row = shape_reduced(tensor_shape_of(x), self->dims, false);
    const tensor_shape *rows = tensor_shape_of(self->rows);
    tensor_shape shape = {.ndim = row.ndim + rows->ndim};
    for (int32_t d = 0, of_rows = 0, of_row = 0; d < shape.ndim; d++)
        shape.dims[d] =
            dim_set_has(picked_dims(self), d) ? rows->dims[of_rows++] : row.dims[of_row++];
    return shape;
}

static amp_tensor *flat_rows(const selection *self)
{
    return amp_reshape(self->rows, AMP_DIMS(tensor_numel(self->rows)));
}

/* PyTorch lays x[indices] out as an elementwise result of x and the indices. */
static tensor_layout picked_layout(const selection *self, const amp_tensor *x)
{
    tensor_shape shape = picked_shape(self, x);
    tensor_layout inputs[] = {{.shape = shape}, {.shape = shape}};
    tensor_layout of_x = torch_layout_of(x), of_rows = torch_layout_of(self->rows);
    for (int32_t d = 0, from = 0; d < shape.ndim; d++) {
        while (dim_set_has(self->dims, from))
            from++;
        if (dim_set_has(picked_dims(self), d))
            inputs[1].strides[d] = of_rows.strides[d - self->place];
        else
            inputs[0].strides[d] = of_x.strides[from++];
    }
    return layout_ordered_by(inputs, COUNT_OF(inputs));
}

/* x, or a copy, in the order of a gapless layout. */
static amp_tensor *arranged(amp_tensor *x, const tensor_layout *layout)
{
    if (layout_is_contiguous(layout))
        return amp_contiguous(x);
    int32_t order[AMP_MAX_DIMS] = {0}, ndim = layout->shape.ndim;
    int64_t there[AMP_MAX_DIMS] = {0}, back[AMP_MAX_DIMS] = {0};
    layout_order(layout, order);
    for (int32_t d = 0; d < ndim; d++)
        back[there[d] = order[d]] = d;
    return amp_permute(amp_contiguous(amp_permute(x, there, ndim)), back, ndim);
}

amp_tensor *amp_index(amp_tensor *x, amp_tensor *const *indices, int32_t count)
{
    amp_scope scope = amp_scope_begin();
    selection chosen;
    if (select_rows("index", &chosen, x, indices, count) != AMP_OK)
        return scope_return(scope, NULL);
    tensor_layout layout = picked_layout(&chosen, x);
    amp_tensor *picked = amp_embedding(flat_rows(&chosen), as_table(x, chosen.dims));
    picked = from_table(picked, &layout.shape, picked_dims(&chosen));
    return scope_return(scope, arranged(picked, &layout));
}

/* ---- Writing. The new rows are put below the old ones, and each row is picked from those. ---- */

/* The input lists the rows that are written, and the attribute is the count of old rows. */
static amp_status sources_infer(const op_call *call, op_output *output)
{
    output->dtype = AMP_INT64;
    output->layout.shape = (tensor_shape){1, {*(const int64_t *)call->attributes}};
    return AMP_OK;
}

static amp_status sources_launch(const op_call *call, amp_tensor *const *outputs)
{
    int64_t old_rows = tensor_numel(outputs[0]), new_rows = tensor_numel(call->inputs[0]);
    const int64_t *written = tensor_host_elements(call->inputs[0], AMP_INT64);
    amp_tensor *on_host = tensor_counting(device_host(), old_rows);
    int64_t *sources = tensor_host_elements(on_host, AMP_INT64);
    TRY(error_stuck());
    for (int64_t i = 0; i < new_rows; i++)
        sources[written[i]] = old_rows + i;
    return tensor_copy(outputs[0], on_host);
}

static const op_def sources_op = {
    .name = "index_put_sources",
    .input_count = 1,
    .attribute_bytes = sizeof(int64_t),
    .infer = sources_infer,
    .launch = sources_launch,
    .samples = SAMPLES({"6<9", &(const int64_t){9}}),
};

const op_def *const index_ops[] = {&sources_op, NULL};

static amp_status put_rows(amp_tensor *x, const selection *chosen, amp_tensor *values)
{
    tensor_shape shape = picked_shape(chosen, x);
    TRY(dispatch_check_fits("index_put", &(amp_tensor){.layout.shape = shape, .dtype = x->dtype},
                            tensor_shape_of(values), x->dtype));
    values = amp_expand(converted_for("index_put", x, values), shape.dims, shape.ndim);
    amp_tensor *tables[] = {as_table(x, chosen->dims), as_table(values, picked_dims(chosen))};
    amp_tensor *sources = DISPATCH(&sources_op, {flat_rows(chosen)}, &chosen->row_count);
    amp_tensor *table = amp_embedding(sources, amp_cat(tables, 2, 0));
    return assign("index_put", x, NULL, from_table(table, tensor_shape_of(x), chosen->dims));
}

/* One value for a mask of x's shape needs no positions, and so no wait for the device. */
static bool fills_by_mask(const amp_tensor *x, const amp_tensor *index, const amp_tensor *values)
{
    return index && index->dtype == AMP_BOOL && values->layout.shape.ndim == 0 &&
           shape_equal(tensor_shape_of(index), tensor_shape_of(x));
}

amp_status amp_index_put(amp_tensor *x, amp_tensor *const *indices, int32_t count,
                         amp_tensor *values)
{
    TRY(tensor_require(values, "index_put", "the values"));
    TRY(assign_check("index_put", x, values->requires_grad));
    amp_scope scope = amp_scope_begin();
    uint32_t suspended = autocast_suspend();
    selection chosen;
    if (count == 1 && indices && fills_by_mask(x, indices[0], values))
        amp_copy(x, amp_masked_fill(x, amp_to_device(indices[0], tensor_device(x)->name), values));
    else if (select_rows("index_put", &chosen, x, indices, count) == AMP_OK)
        put_rows(x, &chosen, values);
    autocast_resume(suspended);
    return scope_close(scope);
}
