/* amp_raw_matmul() and its gradients on PyTorch's tensors. Describing them through cffi, and making
 * views of them in Python, takes longer than a small matmul does. */
#include "torch_arrays.h"

/* The arguments that both functions end in. */
enum { DTYPE, MODE, ALPHA, BETA, TRANSPOSE_B, OPTION_COUNT };

static outcome read_options(PyObject *const *arguments, amp_raw_matmul_options *options)
{
    amp_raw_matmul_options_init(options, sizeof *options);
    STEP(read_dtype(arguments[DTYPE], &options->autocast_dtype));
    if (options->autocast_dtype == AMP_FLOAT32) /* which rounds nothing */
        options->autocast_dtype = AMP_DTYPE_DEFAULT;
    if (PyComplex_Check(arguments[ALPHA]) || PyComplex_Check(arguments[BETA]))
        return DECLINED;
    options->mode = (amp_matmul_mode)PyLong_AsLong(arguments[MODE]);
    options->alpha = PyFloat_AsDouble(arguments[ALPHA]);
    options->beta = PyFloat_AsDouble(arguments[BETA]);
    return PyErr_Occurred() ? RAISED : DONE;
}

static outcome read_matrices(PyObject *tensor, array *a)
{
    STEP(read_array(tensor, a));
    return a->ndim >= 2 ? DONE : DECLINED;
}

static bool as_batch(array a, amp_matrix *matrix, int64_t *batch)
{
    bool is_even = array_merge_axes(&a, a.ndim - 2);
    *matrix = (amp_matrix){a.data,       a.dtype,      a.shape[1],  a.shape[2],
                           a.strides[1], a.strides[2], a.strides[0]};
    *batch = a.shape[0];
    return is_even;
}

static outcome run(const array *out, const array *a, const array *b, const array *addend,
                   amp_raw_matmul_options options)
{
    amp_matrix out_matrix, a_matrix, b_matrix, addend_matrix;
    if (!as_batch(*b, &b_matrix, &options.batch) || !as_batch(*a, &a_matrix, &options.batch) ||
        !as_batch(*out, &out_matrix, &options.batch) ||
        (addend && !as_batch(*addend, &addend_matrix, &options.batch)))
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

static bool have_same_sizes(const array *a, const array *b, int64_t count)
{
    return a->ndim == b->ndim && memcmp(a->shape, b->shape, (size_t)count * sizeof(int64_t)) == 0;
}

/* Finds the place of a * b, where `b` is one matrix or has a's batch. `out` is a tensor, or the
 * dtype of a new one. */
static outcome find_result(PyObject *out, const array *a, const array *b, array *result,
                           PyObject **tensor)
{
    if ((b->ndim != 2 && !have_same_sizes(a, b, b->ndim - 2)) ||
        a->shape[a->ndim - 1] != b->shape[b->ndim - 2])
        return DECLINED;
    *result = *a;
    result->shape[a->ndim - 1] = b->shape[b->ndim - 1];
    if (is_known_dtype(out))
        return allocate_array(out, result, tensor);
    array wanted = *result;
    *tensor = Py_NewRef(out);
    STEP(read_array(out, result));
    return have_same_sizes(result, &wanted, wanted.ndim) ? DONE : DECLINED;
}

/* Takes the reference to `result`, which may be NULL. */
static PyObject *finish(outcome end, PyObject *result)
{
    if (end == DONE)
        return result;
    Py_XDECREF(result);
    return end == DECLINED ? Py_NewRef(Py_None) : NULL;
}

static bool has_count(Py_ssize_t count, int wanted)
{
    if (count != wanted)
        PyErr_Format(PyExc_TypeError, "%d arguments are needed", wanted);
    return count == wanted;
}

/* ---- Forward ---- */

enum { A, B, ADDEND, OUT, ROLE, FORWARD_OPTIONS };

static outcome multiply(PyObject *const *arguments, PyObject **tensor)
{
    amp_raw_matmul_options options;
    array a, b, addend, result;
    STEP(read_options(arguments + FORWARD_OPTIONS, &options));
    options.role = (amp_matmul_role)PyLong_AsLong(arguments[ROLE]);
    STEP(read_matrices(arguments[A], &a));
    STEP(read_matrices(arguments[B], &b));
    if (arguments[FORWARD_OPTIONS + TRANSPOSE_B] == Py_True)
        b = array_transposed(&b);
    STEP(find_result(arguments[OUT], &a, &b, &result, tensor));
    if (arguments[ADDEND] == Py_None)
        return run(&result, &a, &b, NULL, options);
    STEP(read_array(arguments[ADDEND], &addend));
    return array_broadcast(&addend, &result) ? run(&result, &a, &b, &addend, options) : DECLINED;
}

static PyObject *matmul(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    PyObject *tensor = NULL;
    if (!has_count(count, FORWARD_OPTIONS + OPTION_COUNT))
        return NULL;
    outcome end = multiply(arguments, &tensor);
    return finish(end, tensor);
}

/* ---- Backward ---- */

/* After A and B. A gradient's dtype is None if it is not wanted. */
enum { GRAD = 2, A_DTYPE, B_DTYPE, BIAS_DTYPE, IS_B_SHARED, BACKWARD_OPTIONS };

typedef struct backward_call {
    PyObject *const *arguments;
    amp_raw_matmul_options options;
    array grad;
    bool is_b_transposed;
} backward_call;

static outcome product(const backward_call *call, amp_matmul_role role, const array *left,
                       const array *right, PyObject *dtype, PyObject **tensor)
{
    amp_raw_matmul_options options = call->options;
    options.role = role;
    array result;
    STEP(find_result(dtype, left, right, &result, tensor));
    return run(&result, left, right, NULL, options);
}

static outcome gradient_of_a(const backward_call *call, PyObject *dtype, PyObject **tensor)
{
    array b;
    STEP(read_matrices(call->arguments[B], &b));
    if (!call->is_b_transposed)
        b = array_transposed(&b);
    return product(call, AMP_MATMUL_GRAD_INPUT, &call->grad, &b, dtype, tensor);
}

static outcome gradient_of_b(const backward_call *call, PyObject *dtype, PyObject **tensor)
{
    array a, grad = call->grad;
    STEP(read_matrices(call->arguments[A], &a));
    if (call->arguments[IS_B_SHARED] == Py_True &&
        !(array_merge_axes(&a, a.ndim - 1) && array_merge_axes(&grad, grad.ndim - 1)))
        return DECLINED;
    array left = array_transposed(call->is_b_transposed ? &grad : &a);
    return product(call, AMP_MATMUL_GRAD_WEIGHT, &left, call->is_b_transposed ? &a : &grad, dtype,
                   tensor);
}

/* Ones times the rows. PyTorch's sum would round to 16 bits, or copy them all to float32. */
static outcome gradient_of_bias(const backward_call *call, PyObject *dtype, PyObject **tensor)
{
    static float one = 1;
    array rows = call->grad;
    if (!array_merge_axes(&rows, rows.ndim - 1))
        return DECLINED;
    array ones = {&one, AMP_FLOAT32, 2, {1, rows.shape[0]}, {0, 0}};
    array sums = {.ndim = 1, .shape = {rows.shape[1]}};
    STEP(allocate_array(dtype, &sums, tensor));
    array_merge_axes(&sums, 0);
    amp_raw_matmul_options options = call->options;
    options.alpha = options.beta;
    return run(&sums, &ones, &rows, NULL, options);
}

static outcome find_gradients(PyObject *const *arguments, PyObject *results)
{
    outcome (*const formulas[])(const backward_call *, PyObject *,
                                PyObject **) = {gradient_of_a, gradient_of_b, gradient_of_bias};
    backward_call call = {.arguments = arguments,
                          .is_b_transposed = arguments[BACKWARD_OPTIONS + TRANSPOSE_B] == Py_True};
    STEP(read_options(arguments + BACKWARD_OPTIONS, &call.options));
    STEP(read_matrices(arguments[GRAD], &call.grad));
    for (int i = 0; i < PyTuple_Size(results); i++) {
        PyObject *dtype = arguments[A_DTYPE + i], *tensor = NULL;
        outcome end = dtype == Py_None ? DONE : formulas[i](&call, dtype, &tensor);
        PyTuple_SetItem(results, i, tensor ? tensor : Py_NewRef(Py_None));
        STEP(end);
    }
    return DONE;
}

static PyObject *gradients(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    if (!has_count(count, BACKWARD_OPTIONS + OPTION_COUNT))
        return NULL;
    PyObject *results = PyTuple_New(IS_B_SHARED - A_DTYPE);
    return results ? finish(find_gradients(arguments, results), results) : NULL;
}

static PyMethodDef methods[] = {
    {"matmul", (PyCFunction)(void (*)(void))matmul, METH_FASTCALL,
     "The result; or None, with nothing written."},
    {"gradients", (PyCFunction)(void (*)(void))gradients, METH_FASTCALL,
     "Those of a, b and a bias, each dense or None; or None."},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__torch_matmul(void);

PyMODINIT_FUNC PyInit__torch_matmul(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ampkit._torch_matmul",
                                     .m_size = -1, .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && !arrays_start(module))
        Py_CLEAR(module);
    return module;
}
