/* The int8 engine's method in plain C, one element at a time. */
#ifndef AMPKIT_TESTS_MATMUL_INT8_REFERENCE_H
#define AMPKIT_TESTS_MATMUL_INT8_REFERENCE_H

#include "matrices.h"

/* a * b, as a new matrix. It has the engine's bits if the sums of squares at each K index are exact
 * in fp32, and the engine takes the matmul whole and as it is. `sums_in_int16` chooses the smaller
 * codes of x86 without VNNI, but the sums here are always wide. */
matrix int8_reference(const matrix *a, const matrix *b, bool sums_in_int16);

/* The sign that the rotation gives to index k. */
float int8_sign(int64_t k);

#endif
