/* Tensors: making them, asking about them, and reaching their elements.
 *
 * A call that takes a shape, a dtype and a device fails with AMP_ERR_SHAPE for a
 * negative or overflowing size or too many dimensions, with AMP_ERR_DTYPE for an
 * unknown type and with AMP_ERR_DEVICE for a device that is not there.
 * AMP_DTYPE_DEFAULT means float32.
 */
#ifndef AMPKIT_TENSOR_H
#define AMPKIT_TENSOR_H

#include <ampkit/dtype.h>

#define AMP_MAX_DIMS 8 /* the most dimensions that a tensor has */

/* Spells out an array and its length: amp_zeros(AMP_DIMS(2, 3), AMP_FLOAT32, "cpu"). */
#ifdef __cplusplus
#include <initializer_list>
#define AMP_DIMS(...)                                                                              \
    std::initializer_list<int64_t>{__VA_ARGS__}.begin(),                                           \
        static_cast<int32_t>(sizeof(amp_dims_counter(__VA_ARGS__)))
extern "C++" template <typename... T> char (&amp_dims_counter(T...))[sizeof...(T)];
#else
#define AMP_DIMS(...)                                                                              \
    (const int64_t[]){__VA_ARGS__}, (int32_t)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct amp_tensor amp_tensor; /* a strided array on a device */

/* ---- Making tensors. Each call returns a new reference. ---- */

/* A tensor whose elements are not set. */
AMP_API amp_tensor *amp_empty(const int64_t *shape, int32_t ndim, amp_dtype dtype,
                              const char *device);

/* A tensor of zeros. */
AMP_API amp_tensor *amp_zeros(const int64_t *shape, int32_t ndim, amp_dtype dtype,
                              const char *device);

/* A tensor with `value` everywhere. */
AMP_API amp_tensor *amp_full(double value, const int64_t *shape, int32_t ndim, amp_dtype dtype,
                             const char *device);

/* A matrix with ones on its diagonal and zeros elsewhere. */
AMP_API amp_tensor *amp_eye(int64_t rows, int64_t cols, amp_dtype dtype, const char *device);

/* A copy of `data`: host memory, row-major, of type `dtype`. */
AMP_API amp_tensor *amp_from_data(const void *data, const int64_t *shape, int32_t ndim,
                                  amp_dtype dtype, const char *device);

/* A plain number for arithmetic, as in amp_mul(x, amp_scalar(0.5)). It goes with
 * a tensor on any device, and never widens a floating-point one. */
AMP_API amp_tensor *amp_scalar(double value);

/* The same for an integer, which leaves int64 tensors int64. */
AMP_API amp_tensor *amp_scalar_int(int64_t value);

/* ---- No tensor ---- */

/* Stands for "no bias" or "no gradient", since NULL means that a call failed.
 * One static handle, which retain and release ignore. */
AMP_API amp_tensor *amp_none(void);

/* Whether `tensor` is amp_none(). */
AMP_API bool amp_is_none(const amp_tensor *tensor);

/* ---- Properties. Given NULL or amp_none(), each records an error and returns
 * -1, NULL, false or AMP_DTYPE_DEFAULT. ---- */

AMP_API amp_dtype amp_tensor_dtype(const amp_tensor *tensor);
AMP_API int32_t amp_tensor_ndim(const amp_tensor *tensor);
AMP_API int64_t amp_tensor_numel(const amp_tensor *tensor);

/* Such as "cpu" or "cuda:0". A static string. */
AMP_API const char *amp_tensor_device(const amp_tensor *tensor);

/* One value per dimension, borrowed from the tensor. Strides count elements. */
AMP_API const int64_t *amp_tensor_shape(const amp_tensor *tensor);
AMP_API const int64_t *amp_tensor_strides(const amp_tensor *tensor);

/* Whether the elements are dense and in row-major order. */
AMP_API bool amp_tensor_is_contiguous(const amp_tensor *tensor);

/* ---- Elements ---- */

/* The value of a tensor of one element; waits for its device. Otherwise NaN,
 * with AMP_ERR_SHAPE. */
AMP_API double amp_item(const amp_tensor *tensor);

/* Copies the elements to host memory in row-major order, converted to `dtype`
 * (AMP_DTYPE_DEFAULT: the tensor's). AMP_ERR_SHAPE unless `count` is their number. */
AMP_API amp_status amp_tensor_read(const amp_tensor *tensor, void *dst, amp_dtype dtype,
                                   int64_t count);

/* The first element of a tensor in host memory, for reading; mind the strides.
 * Borrowed from the tensor. NULL, with AMP_ERR_DEVICE, for any other memory. */
AMP_API const void *amp_tensor_data(const amp_tensor *tensor);

/* The same, for writing. The call marks the tensor as changed, which drops its
 * cached casts and lets backward notice; so call it anew for each change. */
AMP_API void *amp_tensor_mutable_data(amp_tensor *tensor);

/* Makes `tensor` use the memory of `data`, or a copy if that cannot be written, and leaves its old
 * memory as it is. Nothing is recorded. It takes the dtype and device of `data`, and so does its
 * gradient. AMP_ERR_SHAPE for another shape; AMP_ERR_DTYPE if only one of the two is
 * floating-point; AMP_ERR_STATE if that would move a tensor that is not a leaf. */
AMP_API amp_status amp_set_data(amp_tensor *tensor, amp_tensor *data);

/* ---- Lists of named tensors: a model's parameters, an optimizer's state ---- */

typedef struct amp_list amp_list; /* tensors in order, each with a name */

/* Returns a new reference to an empty list. */
AMP_API amp_list *amp_list_new(void);

/* Retains `tensor` and copies `name`, which may be "". */
AMP_API amp_status amp_list_append(amp_list *list, const char *name, amp_tensor *tensor);

/* The number of entries; -1 for NULL. */
AMP_API int64_t amp_list_count(const amp_list *list);

/* An entry's tensor and name, borrowed from the list. NULL, with AMP_ERR_INDEX, out of range. */
AMP_API amp_tensor *amp_list_tensor(const amp_list *list, int64_t index);
AMP_API const char *amp_list_name(const amp_list *list, int64_t index);

/* The first tensor called `name`, borrowed from the list. If there is none, the first gives NULL
 * with AMP_ERR_ARGUMENT, and the second amp_none(), which ops read as "left out". */
AMP_API amp_tensor *amp_list_find(const amp_list *list, const char *name);
AMP_API amp_tensor *amp_list_find_optional(const amp_list *list, const char *name);

/* Moves the list's tensors and their gradients to `device`, unless that is NULL, and converts the
 * floating-point ones to `dtype`, unless that is AMP_DTYPE_DEFAULT. Their handles stay valid.
 * AMP_ERR_DEVICE or AMP_ERR_DTYPE for a bad target, and AMP_ERR_STATE for a tensor that is not a
 * leaf; after any error nothing has moved. */
AMP_API amp_status amp_list_to(amp_list *list, const char *device, amp_dtype dtype);

#ifdef __cplusplus
}
#endif

#endif
