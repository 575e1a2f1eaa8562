#include "raw/matmul_mode.h"

#include "base/error.h"
#include "base/options.h"
#include "base/scope.h"
#include "base/warning.h"
#include "device/device.h"
#include "device/matmul_mode.h"
#include "device/packed_matrix.h"
#include "formats/dtype.h"
#include "raw/host_view.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#define CALL "raw_matmul"
#define SIDES "%" PRId64 " x %" PRId64

static const amp_raw_matmul_options defaults = {.batch = 1, .alpha = 1, .beta = 1};

amp_status matmul_mode_check(const char *call, amp_matmul_mode mode)
{
    if ((uint32_t)mode > AMP_MATMUL_INT8_BACKWARD)
        return FAIL(AMP_ERR_ARGUMENT, "%s: %d is not a matmul mode", call, (int)mode);
    return AMP_OK;
}

static amp_matmul_mode mode_from_environment(void)
{
    static _Atomic int cached = -1;
    int mode = atomic_load_explicit(&cached, memory_order_relaxed);
    if (mode >= 0)
        return (amp_matmul_mode)mode;
    const char *text = getenv("AMPKIT_MATMUL");
    bool given = text && *text;
    mode = AMP_MATMUL_DEFAULT;
    if (given && strcasecmp(text, "exact") == 0)
        mode = AMP_MATMUL_EXACT;
    else if (given && strcasecmp(text, "fast") == 0)
        mode = AMP_MATMUL_FAST;
    if (atomic_exchange(&cached, mode) < 0 && given && mode == AMP_MATMUL_DEFAULT)
        warning_emit(AMP_WARNING_USAGE, "AMPKIT_MATMUL=%s is neither exact nor fast; ignoring it",
                     text);
    return (amp_matmul_mode)mode;
}

amp_matmul_mode matmul_mode_resolve(amp_matmul_mode mode, amp_matmul_mode fallback)
{
    if (mode == AMP_MATMUL_DEFAULT)
        mode = mode_from_environment();
    return mode == AMP_MATMUL_DEFAULT ? fallback : mode;
}

amp_matrix amp_matrix_dense(const void *data, amp_dtype dtype, int64_t rows, int64_t cols)
{
    /* A size that wraps here is refused when the matrix is used. */
    int64_t size = (int64_t)((uint64_t)rows * (uint64_t)cols);
    return (amp_matrix){(void *)data, dtype, rows, cols, cols, 1, size};
}

amp_matrix amp_matrix_transposed(amp_matrix matrix)
{
    return (amp_matrix){matrix.data,       matrix.dtype,      matrix.cols,        matrix.rows,
                        matrix.col_stride, matrix.row_stride, matrix.batch_stride};
}

void amp_raw_matmul_options_init(amp_raw_matmul_options *options, size_t size)
{
    sized_init(options, size, &defaults, sizeof defaults);
}

/* A view of a batch of matrices, which lasts as long as the enclosing block. */
#define VIEW_OF(matrix, batch)                                                                     \
    (host_view)                                                                                    \
    {                                                                                              \
        (matrix)->data, (matrix)->dtype, 3, (int64_t[]){batch, (matrix)->rows, (matrix)->cols},    \
            (int64_t[])                                                                            \
        {                                                                                          \
            (matrix)->batch_stride, (matrix)->row_stride, (matrix)->col_stride                     \
        }                                                                                          \
    }

static amp_status check_matrix(const char *name, const amp_matrix *matrix, int64_t batch)
{
    TRY(host_view_check(CALL, name, VIEW_OF(matrix, batch)));
    if (!amp_dtype_is_floating(matrix->dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": %s is %s, not floating-point", name,
                    amp_dtype_name(matrix->dtype));
    if (dtype_is_storage_only(matrix->dtype) && !dtype_is_float8(matrix->dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": %s is %s; cast it to a wider type first", name,
                    amp_dtype_name(matrix->dtype));
    return AMP_OK;
}

static amp_status check_matmul(const amp_matrix *out, const amp_matrix *a, const amp_matrix *b,
                               int64_t batch)
{
    if (batch < 0)
        return FAIL(AMP_ERR_SHAPE, CALL ": the batch is %" PRId64, batch);
    TRY(check_matrix("a", a, batch));
    TRY(check_matrix("b", b, batch));
    TRY(check_matrix("out", out, batch));
    if (a->cols != b->rows || out->rows != a->rows || out->cols != b->cols)
        return FAIL(AMP_ERR_SHAPE,
                    CALL ": a (" SIDES ") times b (" SIDES ") is not out (" SIDES ")", a->rows,
                    a->cols, b->rows, b->cols, out->rows, out->cols);
    if (dtype_is_float8(out->dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": out is %s; take a wider result and cast that",
                    amp_dtype_name(out->dtype));
    bool wide = out->dtype == AMP_FLOAT64;
    if ((a->dtype == AMP_FLOAT64) != wide || (b->dtype == AMP_FLOAT64) != wide)
        return FAIL(AMP_ERR_DTYPE, CALL ": float64 does not mix: a is %s, b is %s and out is %s",
                    amp_dtype_name(a->dtype), amp_dtype_name(b->dtype), amp_dtype_name(out->dtype));
    return AMP_OK;
}

static amp_matmul_operand operand_of(const amp_matrix *matrix)
{
    return (amp_matmul_operand){{matrix->data, 0, matrix->dtype},
                                matrix->rows == 1 ? 0 : matrix->row_stride,
                                matrix->cols == 1 ? 0 : matrix->col_stride,
                                matrix->batch_stride};
}

static amp_status check_addend(const amp_matrix *addend, const amp_matrix *out, int64_t batch)
{
    TRY(check_matrix("the addend", addend, batch));
    if ((addend->rows != out->rows && addend->rows != 1) ||
        (addend->cols != out->cols && addend->cols != 1))
        return FAIL(AMP_ERR_SHAPE, CALL ": the addend (" SIDES ") does not fit out (" SIDES ")",
                    addend->rows, addend->cols, out->rows, out->cols);
    if ((addend->dtype == AMP_FLOAT64) != (out->dtype == AMP_FLOAT64))
        return FAIL(AMP_ERR_DTYPE, CALL ": float64 does not mix: the addend is %s and out is %s",
                    amp_dtype_name(addend->dtype), amp_dtype_name(out->dtype));
    amp_matmul_operand read = operand_of(addend), written = operand_of(out);
    if (addend->data == out->data && addend->data &&
        (addend->dtype != out->dtype || read.row_stride != written.row_stride ||
         read.col_stride != written.col_stride ||
         (batch > 1 && read.batch_stride != written.batch_stride)))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": the addend shares out's memory but not its layout");
    return AMP_OK;
}

static amp_status read_options(amp_raw_matmul_options *options,
                               const amp_raw_matmul_options *theirs)
{
    *options = defaults;
    TRY(sized_read(CALL, options, sizeof *options, theirs));
    if ((uint32_t)options->role > AMP_MATMUL_GRAD_WEIGHT)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": %d is not a matmul role", (int)options->role);
    if (options->autocast_dtype != AMP_DTYPE_DEFAULT && !dtype_is_low(options->autocast_dtype))
        return FAIL(AMP_ERR_DTYPE, CALL ": autocast_dtype is %s, not bfloat16 or float16",
                    amp_dtype_name(options->autocast_dtype));
    return matmul_mode_check(CALL, options->mode);
}

/* `packed` is NULL, or `b` packed. */
static amp_status matmul(const amp_matrix *out, const amp_matrix *a, const amp_matrix *b,
                         const amp_packed_matrix *packed,
                         const amp_raw_matmul_options *their_options)
{
    amp_raw_matmul_options options;
    TRY(read_options(&options, their_options));
    if (packed && options.mode != AMP_MATMUL_DEFAULT &&
        matmul_mode_without_int8(options.mode) != packed->mode)
        return FAIL(AMP_ERR_ARGUMENT, CALL ": b was packed for the other matmul mode");
    TRY(check_matmul(out, a, b, options.batch));
    const amp_matrix *addend = options.beta != 0 ? options.addend : NULL;
    if (addend)
        TRY(check_addend(addend, out, options.batch));
    if (options.batch == 0 || out->rows == 0 || out->cols == 0)
        return AMP_OK;
    if (host_view_overlaps_itself(VIEW_OF(out, options.batch)))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": out's strides make its elements overlap");
    if (a->cols > 0 && (out->data == a->data || out->data == b->data))
        return FAIL(AMP_ERR_ARGUMENT, CALL ": out overlaps a or b");

    device *host = device_host();
    if (!host)
        return AMP_ERR_MEMORY;
    amp_matmul_mode mode = matmul_mode_resolve(options.mode, AMP_MATMUL_EXACT);
    amp_matmul_launch launch = {.size = sizeof launch,
                                .batch = options.batch,
                                .m = out->rows,
                                .n = out->cols,
                                .k = a->cols,
                                .out = operand_of(out),
                                .a = operand_of(a),
                                .b = operand_of(b),
                                .alpha = options.alpha,
                                .beta = addend ? options.beta : 0,
                                .precision = out->dtype,
                                .mode = packed ? packed->mode
                                               : matmul_mode_on(host, mode, options.role),
                                .role = options.role,
                                .autocast_dtype = options.autocast_dtype,
                                .packed_b = packed};
    if (addend)
        launch.addend = operand_of(addend);
    return device_matmul(host, &launch);
}

amp_status amp_raw_matmul(amp_matrix out, amp_matrix a, amp_matrix b,
                          const amp_raw_matmul_options *options)
{
    amp_status before = error_stuck();
    return error_without_sticking(before, matmul(&out, &a, &b, NULL, options));
}

amp_status amp_raw_matmul_packed(amp_matrix out, amp_matrix a, const amp_packed_matrix *b,
                                 const amp_raw_matmul_options *options)
{
    amp_status before = error_stuck(), status = require_pointer(b, CALL, "the packed matrix");
    return error_without_sticking(
        before, status == AMP_OK ? matmul(&out, &a, &b->matrix, b, options) : status);
}

/* A dense copy in the same order, since a matmul's last bits follow its operands' order. */
static amp_status copy_matrix(device *host, const amp_matrix *src, amp_matrix *copy,
                              pool_block **memory)
{
    bool by_cols = src->row_stride == 1 && src->col_stride != 1;
    int64_t count = src->rows * src->cols;
    *memory = pool_acquire(&host->memory, count * dtype_bytes(copy->dtype), host->name);
    if (!*memory)
        return error_last();
    *copy = (amp_matrix){(*memory)->handle,
                         copy->dtype,
                         src->rows,
                         src->cols,
                         by_cols ? 1 : src->cols,
                         by_cols ? src->rows : 1,
                         0};
    amp_copy_launch launch = {
        .size = sizeof launch,
        .shape = (int64_t[]){src->rows, src->cols},
        .ndim = 2,
        .dst = {{copy->data, 0, copy->dtype}, (int64_t[]){copy->row_stride, copy->col_stride}},
        .src = {{src->data, 0, src->dtype}, (int64_t[]){src->row_stride, src->col_stride}}};
    return count ? DEVICE_CALL(host, copy, &launch) : AMP_OK;
}

static amp_status pack(amp_packed_matrix **packed, const amp_matrix *b,
                       const amp_raw_matmul_options *their_options)
{
    amp_raw_matmul_options options;
    TRY(read_options(&options, their_options));
    TRY(check_matrix("b", b, 1));
    if (b->cols > 0 && b->rows > INT64_MAX / 16 / b->cols)
        return FAIL(AMP_ERR_SHAPE, CALL ": b, " SIDES ", is too large to pack", b->rows, b->cols);
    device *host = device_host();
    if (!host)
        return AMP_ERR_MEMORY;
    bool is_rounded = b->dtype == AMP_FLOAT32 && options.autocast_dtype != AMP_DTYPE_DEFAULT;
    amp_matrix copy = {.dtype = is_rounded ? options.autocast_dtype : b->dtype};
    pool_block *memory = NULL;
    if (copy_matrix(host, b, &copy, &memory) != AMP_OK) {
        pool_release(&host->memory, memory);
        return error_last();
    }
    amp_matmul_mode mode = matmul_mode_resolve(options.mode, AMP_MATMUL_EXACT);
    *packed = scope_adopt(packed_matrix_new(copy, matmul_mode_without_int8(mode), memory));
    return *packed ? AMP_OK : error_last();
}

amp_packed_matrix *amp_raw_pack(amp_matrix b, const amp_raw_matmul_options *options)
{
    amp_status before = error_stuck();
    amp_packed_matrix *packed = NULL;
    error_without_sticking(before, pack(&packed, &b, options));
    return packed;
}
