#include "cpu/attention/kernels/prefetch.h"

/* A larger head would leave the cache before it is used, and has the work to hide the wait. */
enum { MAX_BYTES = 1 << 20 };

/* Each KV head has four matrices, and so has each head of its group. Forward lacks half. */
enum { MATRICES = 4 };

prefetcher prefetcher_for(const attention_task *task)
{
    const amp_attention_launch *launch = &task->plan->launch;
    double rows = (double)launch->keys + (double)launch->group * (double)launch->queries;
    double row_bytes =
        (double)((launch->depth + launch->value_depth) * float_bytes(launch->q.buffer.dtype));
    if (!task->next_head_follows || 2 * rows * row_bytes > MAX_BYTES)
        return (prefetcher){0};
    prefetcher self = {*task, .matrices_left = MATRICES * (1 + launch->group)};
    self.next.kv_head++;
    return self;
}

/* It has no rows if it is absent, or if its rows are not dense. */
static amp_matrix matrix_number(const attention_task *task, int64_t number)
{
    const amp_attention_launch *launch = &task->plan->launch;
    const amp_strided of_heads[MATRICES] = {launch->grad_q, launch->grad_out, launch->q,
                                            launch->out};
    const amp_strided of_keys[MATRICES] = {launch->grad_k, launch->grad_v, launch->k, launch->v};
    int64_t member = number / MATRICES;
    int64_t cols = number % 2 == 0 ? launch->depth : launch->value_depth;
    amp_strided operand = (member < launch->group ? of_heads : of_keys)[number % MATRICES];
    if (!operand.buffer.handle || cols == 0 || operand.strides[launch->stack_ndim + 1] != 1)
        return (amp_matrix){0};
    if (member == launch->group)
        return kv_head_rows(task, operand, (span){0, launch->keys}, cols);
    return head_rows(task->plan, operand, task->kv_head * launch->group + member,
                     (span){0, launch->queries}, cols);
}

void prefetch_rows(prefetcher *self, int64_t count)
{
    amp_matrix *rest = &self->rest;
    while (rest->rows == 0 && self->matrices_left > 0)
        *rest = matrix_number(&self->next, --self->matrices_left);
    int64_t bytes = rest->cols * float_bytes(rest->dtype);
    count = min_int(count, rest->rows);
    for (int64_t row = 0; row < count; row++)
        for (int64_t i = 0; i < bytes; i += CACHE_LINE)
            __builtin_prefetch(matrix_at(rest, row, 0) + i, 0, 2);
    *rest = count < rest->rows ? matrix_rows(*rest, count, rest->rows) : (amp_matrix){0};
}
