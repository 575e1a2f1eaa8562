/* DLPack's Python capsules, which cffi cannot make. A capsule owns its struct until a consumer
 * renames it, and its destructor has to be C: it may run while an exception is being raised. */
#include <Python.h>

#include "formats/dlpack_layout.h"

#include <ampkit/dlpack.h>

#define VERSIONED "dltensor_versioned"
#define UNVERSIONED "dltensor"

static void delete_managed(void *managed, bool versioned)
{
    if (versioned)
        ((dl_versioned *)managed)->deleter(managed);
    else
        ((dl_unversioned *)managed)->deleter(managed);
}

static void delete_if_unused(PyObject *capsule)
{
    bool versioned = PyCapsule_IsValid(capsule, VERSIONED);
    if (!versioned && !PyCapsule_IsValid(capsule, UNVERSIONED))
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    delete_managed(PyCapsule_GetPointer(capsule, versioned ? VERSIONED : UNVERSIONED), versioned);
    PyErr_Restore(type, value, traceback);
}

static PyObject *pack(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *address = NULL;
    int versioned = 0, copied = 0, read_only = 0;
    if (!PyArg_ParseTuple(arguments, "O!p|pp", &PyLong_Type, &address, &versioned, &copied,
                          &read_only))
        return NULL;
    amp_tensor *tensor = PyLong_AsVoidPtr(address);
    void *managed = versioned ? (void *)amp_to_dlpack(tensor) : amp_to_dlpack_unversioned(tensor);
    if (!managed)
        return PyErr_Format(PyExc_BufferError, "%s", amp_error_message());
    if (versioned)
        ((dl_versioned *)managed)->flags |=
            (copied ? DL_IS_COPIED : 0) | (read_only ? DL_READ_ONLY : 0);
    PyObject *capsule =
        PyCapsule_New(managed, versioned ? VERSIONED : UNVERSIONED, delete_if_unused);
    if (!capsule)
        delete_managed(managed, versioned);
    return capsule;
}

static PyObject *unpack(PyObject *module, PyObject *capsule)
{
    (void)module;
    bool versioned = PyCapsule_IsValid(capsule, VERSIONED);
    if (!versioned && !PyCapsule_IsValid(capsule, UNVERSIONED))
        return PyErr_Format(PyExc_TypeError,
                            "from_dlpack takes an object with __dlpack__, or a DLPack capsule that "
                            "has not been used, not %R",
                            (PyObject *)Py_TYPE(capsule));
    void *managed = PyCapsule_GetPointer(capsule, versioned ? VERSIONED : UNVERSIONED);
    amp_tensor *tensor =
        versioned ? amp_from_dlpack(managed) : amp_from_dlpack_unversioned(managed);
    if (tensor)
        PyCapsule_SetName(capsule, versioned ? "used_" VERSIONED : "used_" UNVERSIONED);
    return PyLong_FromVoidPtr(tensor);
}

static PyObject *is_read_only(PyObject *module, PyObject *capsule)
{
    (void)module;
    const dl_versioned *managed = PyCapsule_GetPointer(capsule, VERSIONED);
    return managed ? PyBool_FromLong((managed->flags & DL_READ_ONLY) != 0) : NULL;
}

static PyMethodDef methods[] = {
    {"is_read_only", is_read_only, METH_O, "Whether a versioned capsule forbids writing."},
    {"pack", pack, METH_VARARGS, "A capsule for the tensor at an address, with those flags."},
    {"unpack", unpack, METH_O, "The address of a new tensor over a capsule's memory, or 0."},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__capsule(void);

PyMODINIT_FUNC PyInit__capsule(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ampkit._capsule",
                                     .m_methods = methods};
    return PyModule_Create(&definition);
}
