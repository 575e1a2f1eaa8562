#include "trainer/ranks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int32_t rank_count(void)
{
    return (int32_t)max_int(amp_comm_size(amp_comm_world()), 1);
}

int32_t own_rank(void)
{
    return (int32_t)max_int(amp_comm_rank(amp_comm_world()), 0);
}

amp_comm_info host_ranks(void)
{
    amp_comm_info info = {.local_size = 1};
    amp_comm_get_info(amp_comm_world(), &info, sizeof info);
    return info;
}

double bytes_sent(void)
{
    amp_comm_info info = host_ranks();
    return (double)(info.gradient_bytes_sent + info.weight_bytes_sent);
}

/* Where they do not divide evenly, the first ranks get one more. */
row_range own_rows(int64_t rows)
{
    int64_t rank = own_rank(), each = rows / rank_count(), spare = rows % rank_count();
    return (row_range){rank * each + min_int(rank, spare), each + (rank < spare)};
}

amp_status ranks_reduce(double *values, int64_t count, amp_comm_op op)
{
    if (rank_count() == 1)
        return amp_error_stuck();
    amp_scope scope = amp_scope_begin();
    amp_tensor *shared = amp_from_data(values, &count, 1, AMP_FLOAT64, "cpu");
    if (amp_comm_all_reduce(amp_comm_world(), shared, op) == AMP_OK)
        amp_tensor_read(shared, values, AMP_FLOAT64, count);
    return amp_scope_end(scope);
}

amp_text *text_of_rank(int32_t rank, const char *text)
{
    bool is_ours = text && rank == own_rank();
    double length = is_ours ? (double)strlen(text) : 0;
    if (ranks_reduce(&length, 1, AMP_COMM_MAX) != AMP_OK)
        return NULL;
    amp_scope scope = amp_scope_begin();
    int64_t words = (int64_t)length / (int64_t)sizeof words + 1;
    amp_tensor *shared = amp_zeros(&words, 1, AMP_INT64, "cpu");
    char *bytes = amp_tensor_mutable_data(shared);
    if (bytes && is_ours)
        memcpy(bytes, text, (size_t)length + 1);
    bool has_arrived = amp_comm_broadcast(amp_comm_world(), shared, rank) == AMP_OK;
    return amp_scope_return(scope, has_arrived ? text_new(amp_tensor_data(shared), (int64_t)length)
                                               : NULL);
}

amp_status ranks_check_same(const char *format, ...)
{
    if (rank_count() == 1)
        return amp_error_stuck();
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return amp_comm_check_same(amp_comm_world(), line);
}
