#include "torch_arrays.h"

static struct {
    PyObject *data_ptr, *dtype, *shape, *stride;
} names;
static PyObject *dtypes;

bool arrays_start(PyObject *module)
{
    names.data_ptr = PyUnicode_InternFromString("data_ptr");
    names.dtype = PyUnicode_InternFromString("dtype");
    names.shape = PyUnicode_InternFromString("shape");
    names.stride = PyUnicode_InternFromString("stride");
    dtypes = PyDict_New();
    return !PyErr_Occurred() && PyModule_AddObjectRef(module, "dtypes", dtypes) == 0;
}

bool is_known_dtype(PyObject *object)
{
    return PyDict_GetItem(dtypes, object) != NULL;
}

outcome read_dtype(PyObject *dtype, amp_dtype *code)
{
    PyObject *row = PyDict_GetItem(dtypes, dtype);
    if (!row)
        return DECLINED;
    *code = (amp_dtype)PyLong_AsLong(PyTuple_GetItem(row, 0));
    return DONE;
}

/* Takes the reference to `tuple`, which is NULL after an error. */
static outcome read_integers(PyObject *tuple, int64_t *values, int64_t *count)
{
    if (!tuple)
        return RAISED;
    *count = PyTuple_Size(tuple);
    for (int64_t i = 0; i < *count && i < MAX_DIMS; i++)
        values[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    Py_DECREF(tuple);
    if (PyErr_Occurred())
        return RAISED;
    return *count <= MAX_DIMS ? DONE : DECLINED;
}

static outcome read_address(PyObject *tensor, void **data)
{
    PyObject *address = PyObject_CallMethodObjArgs(tensor, names.data_ptr, NULL);
    if (!address)
        return RAISED;
    *data = PyLong_AsVoidPtr(address);
    Py_DECREF(address);
    return DONE;
}

outcome read_array(PyObject *tensor, array *a)
{
    PyObject *dtype = PyObject_GetAttr(tensor, names.dtype);
    if (!dtype)
        return RAISED;
    outcome found = read_dtype(dtype, &a->dtype);
    Py_DECREF(dtype);
    STEP(found);
    STEP(read_integers(PyObject_GetAttr(tensor, names.shape), a->shape, &a->ndim));
    STEP(read_integers(PyObject_CallMethodObjArgs(tensor, names.stride, NULL), a->strides,
                       &a->ndim));
    return read_address(tensor, &a->data);
}

outcome allocate_array(PyObject *dtype, array *a, PyObject **tensor)
{
    *tensor = NULL;
    STEP(read_dtype(dtype, &a->dtype));
    PyObject *allocate = PyTuple_GetItem(PyDict_GetItem(dtypes, dtype), 1);
    PyObject *shape = PyTuple_New(a->ndim);
    if (!shape)
        return RAISED;
    for (int64_t i = 0; i < a->ndim; i++)
        PyTuple_SetItem(shape, i, PyLong_FromLongLong(a->shape[i]));
    *tensor = PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(allocate, shape, NULL);
    Py_DECREF(shape);
    if (!*tensor)
        return RAISED;
    int64_t stride = 1;
    for (int64_t i = a->ndim - 1; i >= 0; i--) {
        a->strides[i] = stride;
        stride *= a->shape[i];
    }
    return read_address(*tensor, &a->data);
}

bool array_broadcast(array *a, const array *like)
{
    int64_t added = like->ndim - a->ndim;
    if (added < 0)
        return false;
    for (int64_t i = like->ndim - 1; i >= 0; i--) {
        int64_t size = i < added ? 1 : a->shape[i - added];
        if (size != 1 && size != like->shape[i])
            return false;
        a->strides[i] = size == 1 ? 0 : a->strides[i - added];
        a->shape[i] = like->shape[i];
    }
    a->ndim = like->ndim;
    return true;
}

array array_transposed(const array *a)
{
    array result = *a;
    for (int64_t i = 0; i < 2; i++) {
        result.shape[a->ndim - 1 - i] = a->shape[a->ndim - 2 + i];
        result.strides[a->ndim - 1 - i] = a->strides[a->ndim - 2 + i];
    }
    return result;
}

bool array_merge_axes(array *a, int64_t count)
{
    int64_t size = 1, stride = 0, rest = a->ndim - count;
    bool is_even = true;
    for (int64_t i = count - 1; i >= 0; i--) {
        if (a->shape[i] == 1)
            continue;
        if (size == 1)
            stride = a->strides[i];
        is_even &= a->strides[i] == size * stride;
        size *= a->shape[i];
    }
    memmove(a->shape + 1, a->shape + count, (size_t)rest * sizeof(int64_t));
    memmove(a->strides + 1, a->strides + count, (size_t)rest * sizeof(int64_t));
    a->ndim = rest + 1;
    a->shape[0] = size;
    a->strides[0] = stride;
    return is_even || size == 0 || !a->data;
}
