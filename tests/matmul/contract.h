/* The contract of the fast mode, as a check. */
#ifndef AMPKIT_TESTS_MATMUL_CONTRACT_H
#define AMPKIT_TESTS_MATMUL_CONTRACT_H

#include "matrices.h"

/* out = a * b */
void multiply(amp_matrix out, amp_matrix a, amp_matrix b, amp_matmul_mode mode);

/* Multiplies in fast mode, and fails the test unless each row and column is within 1e-3 of its
 * natural size, with non-finite values just where the exact mode has them. Returns the share of
 * the work that the int16 kernel did. */
double check_contract(const char *name, amp_matrix a, amp_matrix b);

#endif
