/* PyTorch's tensors as strided arrays. They are read through their Python attributes, so this
 * needs none of PyTorch's headers and serves every version. */
#ifndef AMPKIT_PYTHON_TORCH_ARRAYS_H
#define AMPKIT_PYTHON_TORCH_ARRAYS_H

#include <Python.h>

#include <ampkit/raw.h>

enum { MAX_DIMS = 8 };

typedef struct array {
    void *data;
    amp_dtype dtype;
    int64_t ndim, shape[MAX_DIMS], strides[MAX_DIMS];
} array;

/* What a step can end in. With RAISED, Python's error is set. */
typedef enum outcome { RAISED, DECLINED, DONE } outcome;

#define STEP(call)                                                                                 \
    do {                                                                                           \
        outcome outcome_ = (call);                                                                 \
        if (outcome_ != DONE)                                                                      \
            return outcome_;                                                                       \
    } while (0)

/* Gives `module` the dictionary `dtypes`, for Python to fill with
 * {torch.dtype: (amp_dtype, a function from a shape to a new tensor)}. Other dtypes are declined.
 */
bool arrays_start(PyObject *module);

bool is_known_dtype(PyObject *object);
outcome read_dtype(PyObject *dtype, amp_dtype *code);
outcome read_array(PyObject *tensor, array *a);

/* Makes a dense tensor of a's shape, and fills in the rest of `a`. *tensor is a new reference or
 * NULL, whatever the outcome. */
outcome allocate_array(PyObject *dtype, array *a, PyObject **tensor);

/* Gives `a` the shape of `like`, as broadcasting does. */
bool array_broadcast(array *a, const array *like);

/* With its last two axes swapped. */
array array_transposed(const array *a);

/* Merges the first `count` axes into one. False unless one stride steps through them all. */
bool array_merge_axes(array *a, int64_t count);

#endif
