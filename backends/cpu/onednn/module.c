/* Matmul through oneDNN's C API, versions 2 and 3. */
#include "cpu/onednn/common.h"

#include <string.h>

enum { A, B, OUT, BIAS, OPERANDS };

/* All that one call creates. oneDNN caches the costly part, the generated code. */
typedef struct call {
    dnnl_memory_desc_t layouts[OPERANDS]; /* structs in version 2, handles in 3 */
    dnnl_exec_arg_t arguments[OPERANDS];
    int operands;
    dnnl_post_ops_t post_ops;
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t plan;
    dnnl_primitive_t primitive;
    dnnl_stream_t stream;
} call;

dnnl_engine_t engine;

/* ---- Where the versions differ ---- */

#if DNNL_VERSION_MAJOR < 3

#define append_sum(post_ops, beta) dnnl_post_ops_append_sum(post_ops, beta)

static bool create_plan(call *self)
{
    dnnl_matmul_desc_t matmul;
    return ok(dnnl_matmul_desc_init(&matmul, LAYOUT(self, A), LAYOUT(self, B),
                                    self->operands > BIAS ? LAYOUT(self, BIAS) : NULL,
                                    LAYOUT(self, OUT))) &&
           ok(dnnl_primitive_desc_create(&self->plan, &matmul, self->attributes, engine, NULL));
}

#else

#define append_sum(post_ops, beta) dnnl_post_ops_append_sum(post_ops, beta, 0, dnnl_data_type_undef)

static bool create_plan(call *self)
{
    return ok(dnnl_matmul_primitive_desc_create(&self->plan, engine, LAYOUT(self, A),
                                                LAYOUT(self, B), LAYOUT(self, BIAS),
                                                LAYOUT(self, OUT), self->attributes));
}

#endif

/* ---- One call ---- */

/* Operands are added in the order of their enum. */
static bool add_operand(call *self, int role, const amp_matrix *matrix, int64_t batch)
{
    if (matrix->dtype == AMP_FLOAT16 || !matrix_is_dense(matrix, batch))
        return false;
    dnnl_dims_t sizes = {batch, matrix->rows, matrix->cols};
    dnnl_dims_t strides = {matrix->rows * matrix->cols, matrix->row_stride, matrix->col_stride};
    dnnl_data_type_t type = matrix->dtype == AMP_FLOAT32 ? dnnl_f32 : dnnl_bf16;
    int index = self->operands++;
    self->arguments[index].arg = role;
    return ok(create_layout(&self->layouts[index], 3, sizes, type, strides)) &&
           ok(dnnl_memory_create(&self->arguments[index].memory, LAYOUT(self, index), engine,
                                 matrix->data));
}

/* oneDNN can add one row to all, or accumulate. */
static bool add_addend(call *self, const matmul_problem *p, int64_t batch)
{
    if (!p->addend.data)
        return true;
    if (p->addend.data == p->out.data)
        return ok(dnnl_post_ops_create(&self->post_ops)) &&
               ok(append_sum(self->post_ops, (float)p->beta)) &&
               ok(dnnl_primitive_attr_set_post_ops(self->attributes, self->post_ops));

    amp_matrix bias = matrix_rows(p->addend, 0, 1);
    bias.row_stride = bias.cols;
    return p->beta == 1 && p->addend.row_stride == 0 && (batch == 1 || bias.batch_stride == 0) &&
           add_operand(self, DNNL_ARG_BIAS, &bias, 1);
}

bool create_strict_attributes(dnnl_primitive_attr_t *attributes)
{
    return ok(dnnl_primitive_attr_create(attributes)) &&
           ok(dnnl_primitive_attr_set_fpmath_mode(*attributes, dnnl_fpmath_mode_strict));
}

bool is_tuned(const_dnnl_primitive_desc_t plan)
{
    const char *name = NULL;
    return ok(dnnl_primitive_desc_query(plan, dnnl_query_impl_info_str, 0, (void *)&name)) &&
           !strstr(name, "ref");
}

static bool prepare(call *self, const matmul_problem *p, int64_t batch)
{
    return p->alpha == 1 && create_strict_attributes(&self->attributes) &&
           add_operand(self, DNNL_ARG_SRC, &p->a, batch) &&
           add_operand(self, DNNL_ARG_WEIGHTS, &p->b, batch) &&
           add_operand(self, DNNL_ARG_DST, &p->out, batch) && add_addend(self, p, batch) &&
           create_plan(self) && is_tuned(self->plan) &&
           ok(dnnl_primitive_create(&self->primitive, self->plan)) &&
           ok(dnnl_stream_create(&self->stream, engine, dnnl_stream_default_flags));
}

static void destroy(call *self)
{
    dnnl_stream_destroy(self->stream);
    dnnl_primitive_destroy(self->primitive);
    dnnl_primitive_desc_destroy(self->plan);
    dnnl_primitive_attr_destroy(self->attributes);
    dnnl_post_ops_destroy(self->post_ops);
    for (int i = 0; i < self->operands; i++) {
        dnnl_memory_destroy(self->arguments[i].memory);
        destroy_layout(self->layouts[i]);
    }
}

static bool multiply(const matmul_problem *problem)
{
    call self = {0};
    bool done =
        prepare(&self, problem, problem->batch) &&
        ok(dnnl_primitive_execute(self.primitive, self.stream, self.operands, self.arguments)) &&
        ok(dnnl_stream_wait(self.stream));
    destroy(&self);
    return done;
}

static bool start(void)
{
    /* A host such as PyTorch may have put its own oneDNN in front of the one linked here. */
    const dnnl_version_t *found = dnnl_version();
    bool threads_obey = found->cpu_runtime == DNNL_RUNTIME_OMP;
    return found->major == DNNL_VERSION_MAJOR && found->minor >= DNNL_VERSION_MINOR &&
           threads_obey && ok(dnnl_engine_create(&engine, dnnl_cpu, 0));
}

AMP_API const onednn_module amp_onednn_module = {ONEDNN_MODULE_VERSION, start, multiply, convolve};
