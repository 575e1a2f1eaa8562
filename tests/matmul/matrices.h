/* Matrices of any type and layout, which tests read and write as doubles. */
#ifndef AMPKIT_TESTS_MATMUL_MATRICES_H
#define AMPKIT_TESTS_MATMUL_MATRICES_H

#include "support/check.h"

enum { ROLE_COUNT = AMP_MATMUL_GRAD_WEIGHT + 1 };

typedef enum layout {
    BY_ROWS,
    BY_COLS,
    PADDED_ROWS,
    PADDED_COLS,
    SPREAD,   /* no stride is 1 */
    REVERSED, /* every stride is negative */
    /* For inputs only, from here on. */
    ONE_ROW,
    ONE_COL,
    ONE_MATRIX, /* for the whole batch */
    LAYOUT_COUNT,
    OUTPUT_LAYOUT_COUNT = ONE_ROW
} layout;

typedef struct matrix {
    amp_matrix view;
    int64_t batch;
    void *storage;
    double *mirror;        /* of the storage, element for element */
    int64_t count, origin; /* elements in the storage; and where view.data lies */
} matrix;

/* All NaN, gaps included, so that a stray read shows. The storage ends with the last element. */
matrix matrix_new(amp_dtype dtype, int64_t batch, int64_t rows, int64_t cols, layout kind);

/* As matrix_new(), with margins around it; these and the gaps hold a value to guard them. */
matrix matrix_new_output(amp_dtype dtype, int64_t batch, int64_t rows, int64_t cols, layout kind);

void matrix_free(matrix *self);

/* Up to a NULL. */
void matrices_free(matrix *const *all);

#define FREE_MATRICES(...) matrices_free((matrix *[]){__VA_ARGS__, NULL})

static inline double *at(const matrix *self, int64_t batch, int64_t row, int64_t col)
{
    return self->mirror + self->origin + batch * self->view.batch_stride +
           row * self->view.row_stride + col * self->view.col_stride;
}

/* Stores what was written through at(), which then reads the rounded values. */
void matrix_commit(matrix *self);

/* Lets at() read what the library has stored. */
void matrix_fetch(matrix *self);

/* Commits values from `draw`. */
void matrix_fill(matrix *self, double (*draw)(void));

/* Fails the test if anything but an output's own elements has changed. */
void assert_guards_intact(matrix *self);

void random_seed(uint64_t seed);
int64_t random_below(int64_t limit);
double random_uniform(void); /* between 0 and 1, and neither */
double random_normal(void);

amp_matmul_stats stats_now(void);
amp_matmul_stats stats_since(amp_matmul_stats before);

/* All zeros if the instruction set has no engine of that name. */
amp_matmul_engine_stats engine_stats(const char *name);

/* The instruction set in use; whether it has a fast engine; and whether it multiplies int8. */
const char *isa_name(void);
bool has_fast_kernel(void);
bool has_int8_kernel(void);

#endif
