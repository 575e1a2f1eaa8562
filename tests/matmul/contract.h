/* The contract of the fast mode, as a check. */
#ifndef AMPKIT_TESTS_MATMUL_CONTRACT_H
#define AMPKIT_TESTS_MATMUL_CONTRACT_H

#include "matrices.h"

amp_raw_matmul_options options_for(amp_matmul_mode mode, amp_matmul_role role);

/* out = a * b */
void multiply(amp_matrix out, amp_matrix a, amp_matrix b, amp_matmul_mode mode);

/* a * b as a new, fetched float32 matrix. */
matrix product_of(amp_matrix a, amp_matrix b, const amp_raw_matmul_options *options);

/* Multiplies in fast mode in each role, and fails the test unless the results keep the contract
 * against sums in double. Sets the share of each role's work that a fast engine did. */
void check_contract(const char *name, amp_matrix a, amp_matrix b, double shares[ROLE_COUNT]);

#endif
