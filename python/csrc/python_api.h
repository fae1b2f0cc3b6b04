#pragma once

// What the library uses of Python's stable ABI. The symbols are weak, and declared here, so that it
// also loads in a C++ program, and builds without Python's headers. An object is a `void*`.

#include <cstddef>

extern "C" {

struct PyMethodDef {
  const char* name;
  void* (*function)(void* self, void* const* arguments, std::ptrdiff_t count);
  int flags;
  const char* doc;
};

#define FUSEDOPS_FROM_PYTHON __attribute__((weak, visibility("default")))
FUSEDOPS_FROM_PYTHON int PyGILState_Ensure();
FUSEDOPS_FROM_PYTHON void PyGILState_Release(int state);
FUSEDOPS_FROM_PYTHON int PyContextVar_Get(void* variable, void* otherwise, void** value);
FUSEDOPS_FROM_PYTHON std::ptrdiff_t PyTuple_Size(void* tuple);
FUSEDOPS_FROM_PYTHON void* PyTuple_GetItem(void* tuple, std::ptrdiff_t index);
FUSEDOPS_FROM_PYTHON long long PyLong_AsLongLong(void* value);
FUSEDOPS_FROM_PYTHON void Py_DecRef(void* value);
FUSEDOPS_FROM_PYTHON int PyErr_CheckSignals();
FUSEDOPS_FROM_PYTHON void PyErr_Fetch(void** type, void** value, void** traceback);
FUSEDOPS_FROM_PYTHON void PyErr_Restore(void* type, void* value, void* traceback);
FUSEDOPS_FROM_PYTHON int Py_AddPendingCall(int (*function)(void*), void* argument);
FUSEDOPS_FROM_PYTHON void Py_IncRef(void* value);
FUSEDOPS_FROM_PYTHON void PyErr_Clear();
FUSEDOPS_FROM_PYTHON void* PyEval_SaveThread();
FUSEDOPS_FROM_PYTHON void PyEval_RestoreThread(void* state);
FUSEDOPS_FROM_PYTHON void* PyCFunction_NewEx(PyMethodDef* method, void* self, void* module);
FUSEDOPS_FROM_PYTHON void* PyCapsule_GetPointer(void* capsule, const char* name);
FUSEDOPS_FROM_PYTHON void* PyObject_Type(void* value);
FUSEDOPS_FROM_PYTHON void* PyObject_CallFunctionObjArgs(void* function, ...);
FUSEDOPS_FROM_PYTHON int PyObject_IsTrue(void* value);
FUSEDOPS_FROM_PYTHON void* PyTuple_New(std::ptrdiff_t size);
FUSEDOPS_FROM_PYTHON int PyTuple_SetItem(void* tuple, std::ptrdiff_t index, void* value);
FUSEDOPS_FROM_PYTHON int PyDict_Next(void* dict, std::ptrdiff_t* position, void** key,
                                     void** value);
FUSEDOPS_FROM_PYTHON void* PyDict_GetItemString(void* dict, const char* key);
FUSEDOPS_FROM_PYTHON void* PyLong_FromLongLong(long long value);
FUSEDOPS_FROM_PYTHON long long PyLong_AsLongLongAndOverflow(void* value, int* overflow);
FUSEDOPS_FROM_PYTHON double PyFloat_AsDouble(void* value);
FUSEDOPS_FROM_PYTHON const char* PyUnicode_AsUTF8AndSize(void* text, std::ptrdiff_t* size);
}
