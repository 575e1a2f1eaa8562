/* Shapes and layouts: arithmetic only, with no memory behind it. */
#ifndef AMPKIT_TENSOR_SHAPE_H
#define AMPKIT_TENSOR_SHAPE_H

#include <ampkit/tensor.h>

typedef struct tensor_shape {
    int32_t ndim;
    int64_t dims[AMP_MAX_DIMS];
} tensor_shape;

/* Strides and offset count elements. */
typedef struct tensor_layout {
    tensor_shape shape;
    int64_t strides[AMP_MAX_DIMS];
    int64_t offset;
} tensor_layout;

/* A set of dimensions, one bit each. */
typedef uint32_t dim_set;
#define ALL_DIMS (~(dim_set)0)

static inline bool dim_set_has(dim_set set, int32_t dim)
{
    return (set >> dim & 1) != 0;
}

/* Such as "[2, 3]". SHAPE_TEXT() lasts until the end of the enclosing block. */
enum { SHAPE_TEXT_BYTES = AMP_MAX_DIMS * 22 + 2 };
const char *shape_format(char *text, const tensor_shape *shape);
#define SHAPE_TEXT(shape) shape_format((char[SHAPE_TEXT_BYTES]){0}, shape)

/* Copies a caller's sizes, checking only how many there are. */
amp_status shape_read(const char *call, tensor_shape *shape, const int64_t *dims, int32_t ndim);

/* No size is negative, and the bytes of the widest type would not overflow. */
amp_status shape_check(const char *call, const tensor_shape *shape);

int64_t shape_numel(const tensor_shape *shape);
bool shape_equal(const tensor_shape *a, const tensor_shape *b);

/* Widens `shape` to hold `other` too. False, with `shape` unchanged, if they do not broadcast. */
bool shape_broadcast(tensor_shape *shape, const tensor_shape *other);
bool shape_expands_to(const tensor_shape *from, const tensor_shape *to);

/* Without the dimensions in `set`, or with them at size 1. */
tensor_shape shape_reduced(const tensor_shape *shape, dim_set set, bool keepdim);

/* As a matrix, with all leading dimensions taken as rows. */
tensor_shape shape_as_rows(const tensor_shape *shape);

/* Resolves a dimension that may count from the end. With no dimensions, 0 and -1 give 0. */
amp_status shape_find_dim(const char *call, const tensor_shape *shape, int64_t dim, int32_t *found);

tensor_layout layout_dense(const tensor_shape *shape);
bool layout_is_contiguous(const tensor_layout *layout);

/* Images [batch, channels, rows, cols] that are dense as [batch, rows, cols, channels]. A
 * contiguous layout does not count as that, even where it is both. The first also takes volumes. */
tensor_layout layout_channels_last(const tensor_shape *shape);
bool layout_is_channels_last(const tensor_layout *layout);

/* Whether two layouts of one shape order their elements alike. */
bool layout_strides_agree(const tensor_layout *a, const tensor_layout *b);

/* Whether some order of its dimensions makes it contiguous. */
bool layout_is_gapless(const tensor_layout *layout);

/* How many elements lie from its first to its last, gaps included. No stride may be negative. */
int64_t layout_span(const tensor_layout *layout);

/* Whether two positions may share an element, so that writing through it has no meaning. */
bool layout_overlaps_itself(const tensor_layout *layout);

/* Lists the dimensions by falling stride; equal ones keep their order. */
void layout_order(const tensor_layout *layout, int32_t order[AMP_MAX_DIMS]);

/* The same elements under another shape with as many. False if no strides can do that. */
bool layout_reshape(tensor_layout *layout, const tensor_shape *shape);

/* `layout` must expand to `shape`. */
tensor_layout layout_expanded(const tensor_layout *layout, const tensor_shape *shape);

tensor_layout layout_transposed(const tensor_layout *layout, int32_t dim0, int32_t dim1);
tensor_layout layout_narrowed(const tensor_layout *layout, int32_t dim, int64_t start,
                              int64_t length);

#endif
