/* amp_raw_matmul() on PyTorch's tensors. Describing them through cffi takes longer than a small
 * matmul does. They are read through their Python attributes, so this needs none of PyTorch's
 * headers and serves every version. */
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

static struct {
    PyObject *data_ptr, *dtype, *shape, *stride;
} names;
static PyObject *dtypes; /* {torch.dtype: (amp_dtype, a function from a shape to a new tensor)} */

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

static outcome find_dtype(PyObject *dtype, amp_dtype *code, PyObject **allocate)
{
    PyObject *row = PyDict_GetItem(dtypes, dtype);
    if (!row)
        return DECLINED;
    *code = (amp_dtype)PyLong_AsLong(PyTuple_GetItem(row, 0));
    if (allocate)
        *allocate = PyTuple_GetItem(row, 1);
    return DONE;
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

static outcome read_array(PyObject *tensor, array *a)
{
    PyObject *dtype = PyObject_GetAttr(tensor, names.dtype);
    if (!dtype)
        return RAISED;
    outcome found = find_dtype(dtype, &a->dtype, NULL);
    Py_DECREF(dtype);
    STEP(found);
    STEP(read_integers(PyObject_GetAttr(tensor, names.shape), a->shape, &a->ndim));
    STEP(read_integers(PyObject_CallMethodObjArgs(tensor, names.stride, NULL), a->strides,
                       &a->ndim));
    return read_address(tensor, &a->data);
}

/* Gives `a` the shape of `like`, as broadcasting does. */
static bool broadcast(array *a, const array *like)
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

/* The last two axes are the matrix. False unless one stride steps through all the others. */
static bool as_matrices(const array *a, amp_matrix *matrix, int64_t *batch)
{
    int64_t rows = a->ndim - 2, cols = a->ndim - 1;
    *matrix = (amp_matrix){
        a->data, a->dtype, a->shape[rows], a->shape[cols], a->strides[rows], a->strides[cols], 0};
    *batch = 1;
    for (int64_t i = rows - 1; i >= 0; i--) {
        if (*batch == 1)
            matrix->batch_stride = a->shape[i] == 1 ? 0 : a->strides[i];
        else if (a->shape[i] != 1 && a->strides[i] != *batch * matrix->batch_stride)
            return false;
        *batch *= a->shape[i];
    }
    return true;
}

static void transpose(array *a)
{
    array old = *a;
    for (int64_t i = 0; i < 2; i++) {
        a->shape[a->ndim - 1 - i] = old.shape[a->ndim - 2 + i];
        a->strides[a->ndim - 1 - i] = old.strides[a->ndim - 2 + i];
    }
}

/* Sets the shape of a * b. `b` is one matrix, or has a's batch. */
static bool find_result_shape(array *result, const array *a, const array *b)
{
    size_t batch_bytes = (size_t)(b->ndim - 2) * sizeof(int64_t);
    if (b->ndim != 2 && (b->ndim != a->ndim || memcmp(a->shape, b->shape, batch_bytes) != 0))
        return false;
    *result = *a;
    result->shape[a->ndim - 1] = b->shape[b->ndim - 1];
    return a->shape[a->ndim - 1] == b->shape[b->ndim - 2];
}

/* Makes a dense tensor of result's shape, and fills in the rest of `result`. */
static outcome allocate_result(PyObject *dtype, array *result, PyObject **tensor)
{
    PyObject *allocate = NULL;
    STEP(find_dtype(dtype, &result->dtype, &allocate));
    PyObject *shape = PyTuple_New(result->ndim);
    if (!shape)
        return RAISED;
    for (int64_t i = 0; i < result->ndim; i++)
        PyTuple_SetItem(shape, i, PyLong_FromLongLong(result->shape[i]));
    *tensor = PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(allocate, shape, NULL);
    Py_DECREF(shape);
    if (!*tensor)
        return RAISED;
    for (int64_t i = result->ndim - 1, stride = 1; i >= 0; stride *= result->shape[i--])
        result->strides[i] = stride;
    return read_address(*tensor, &result->data);
}

static outcome take_result(PyObject *out, array *result, PyObject **tensor)
{
    array wanted = *result;
    STEP(read_array(out, result));
    if (result->ndim != wanted.ndim ||
        memcmp(result->shape, wanted.shape, (size_t)wanted.ndim * sizeof(int64_t)) != 0)
        return DECLINED;
    *tensor = Py_NewRef(out);
    return DONE;
}

static outcome run(const array *result, const array *a, const array *b, const array *addend,
                   amp_raw_matmul_options options)
{
    amp_matrix out_matrix, a_matrix, b_matrix, addend_matrix;
    if (!as_matrices(b, &b_matrix, &options.batch) || !as_matrices(a, &a_matrix, &options.batch) ||
        !as_matrices(result, &out_matrix, &options.batch) ||
        (addend && !as_matrices(addend, &addend_matrix, &options.batch)))
        return DECLINED;
    options.addend = addend ? &addend_matrix : NULL;
    PyThreadState *thread = PyEval_SaveThread();
    amp_status status = amp_raw_matmul(out_matrix, a_matrix, b_matrix, &options);
    PyEval_RestoreThread(thread);
    if (status == AMP_OK)
        return DONE;
    if (status == AMP_ERR_MEMORY)
        PyErr_SetString(PyExc_MemoryError, amp_error_message());
    amp_error_clear();
    return status == AMP_ERR_MEMORY ? RAISED : DECLINED;
}

/* matmul()'s arguments, in order. */
enum { A, B, TRANSPOSE_B, ADDEND, OUT, DTYPE, MODE, ROLE, ALPHA, BETA, ARGUMENT_COUNT };

static outcome read_options(PyObject *const *arguments, amp_raw_matmul_options *options)
{
    amp_raw_matmul_options_init(options, sizeof *options);
    STEP(find_dtype(arguments[DTYPE], &options->autocast_dtype, NULL));
    if (PyComplex_Check(arguments[ALPHA]) || PyComplex_Check(arguments[BETA]))
        return DECLINED;
    options->mode = (amp_matmul_mode)PyLong_AsLong(arguments[MODE]);
    options->role = (amp_matmul_role)PyLong_AsLong(arguments[ROLE]);
    options->alpha = PyFloat_AsDouble(arguments[ALPHA]);
    options->beta = PyFloat_AsDouble(arguments[BETA]);
    return PyErr_Occurred() ? RAISED : DONE;
}

static outcome multiply(PyObject *const *arguments, PyObject **tensor)
{
    amp_raw_matmul_options options;
    array a, b, addend, result;
    STEP(read_options(arguments, &options));
    STEP(read_array(arguments[A], &a));
    STEP(read_array(arguments[B], &b));
    if (a.ndim < 2 || b.ndim < 2)
        return DECLINED;
    if (arguments[TRANSPOSE_B] == Py_True)
        transpose(&b);
    if (!find_result_shape(&result, &a, &b))
        return DECLINED;
    bool has_addend = arguments[ADDEND] != Py_None;
    if (has_addend) {
        STEP(read_array(arguments[ADDEND], &addend));
        STEP(broadcast(&addend, &result) ? DONE : DECLINED);
    }
    bool is_new = PyDict_Contains(dtypes, arguments[OUT]) == 1;
    STEP((is_new ? allocate_result : take_result)(arguments[OUT], &result, tensor));
    return run(&result, &a, &b, has_addend ? &addend : NULL, options);
}

static PyObject *matmul(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    if (count != ARGUMENT_COUNT)
        return PyErr_Format(PyExc_TypeError, "matmul takes %d arguments", ARGUMENT_COUNT);
    PyObject *tensor = NULL;
    outcome result = multiply(arguments, &tensor);
    if (result == DONE)
        return tensor;
    Py_XDECREF(tensor);
    return result == DECLINED ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef methods[] = {
    {"matmul", (PyCFunction)(void (*)(void))matmul, METH_FASTCALL,
     "matmul(a, b, transpose_b, addend, out, dtype, mode, role, alpha, beta): the result, or None "
     "with nothing written. `out` is a tensor, or the dtype of a new one."},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ampkit._torch_matmul",
                                 .m_size = -1, .m_methods = methods};

PyMODINIT_FUNC PyInit__torch_matmul(void);

PyMODINIT_FUNC PyInit__torch_matmul(void)
{
    names.data_ptr = PyUnicode_InternFromString("data_ptr");
    names.dtype = PyUnicode_InternFromString("dtype");
    names.shape = PyUnicode_InternFromString("shape");
    names.stride = PyUnicode_InternFromString("stride");
    dtypes = PyDict_New();
    PyObject *module = PyErr_Occurred() ? NULL : PyModule_Create(&definition);
    if (module && PyModule_AddObjectRef(module, "dtypes", dtypes) < 0)
        Py_CLEAR(module);
    return module;
}
