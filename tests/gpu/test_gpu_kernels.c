/* What is special to the GPU kernels: split launches, passes of a reduction, and their two forms.
 * The conformance suite covers what all back ends share. */
#include "gpu/twins.h"

#include <math.h>
#include <string.h>

static const amp_dtype float8s[] = {AMP_FLOAT8_E4M3FN, AMP_FLOAT8_E5M2, AMP_FLOAT8_E4M3FNUZ,
                                    AMP_FLOAT8_E5M2FNUZ};

static void copy(twin dst, const int64_t *to, twin src, const int64_t *from, const int64_t *shape,
                 int32_t ndim)
{
    EACH_SIDE(side)
    {
        amp_copy_launch launch = {
            sizeof launch, shape, ndim, {dst.on[side], to}, {src.on[side], from}};
        assert_ok(CALL(side, copy, &launch));
    }
}

static twin cast(twin src, amp_dtype dtype)
{
    static const int64_t dense = 1;
    twin dst = twin_random(dtype, src.count, 0, 0);
    copy(dst, &dense, src, &dense, &src.count, 1);
    return dst;
}

TEST(float8_casts_give_the_cpus_values)
{
    /* Every bfloat16, which includes each tie, and the float32 just above it. */
    static uint32_t bits[2 << 16];
    for (uint32_t i = 0; i < 2 << 16; i++)
        bits[i] = i / 2 << 16 | i % 2;
    twin values = twin_of(bits, AMP_FLOAT32, LENGTH(bits), AMP_FLOAT32);
    for (int i = 0; i < LENGTH(float8s); i++) {
        twin narrowed = cast(values, float8s[i]);
        assert_twins_agree(narrowed, 0);
        assert_twins_agree(cast(narrowed, AMP_FLOAT32), 0);
    }
}

static void check_quantize(twin x, int64_t rows, int64_t cols, int blocks, amp_dtype format)
{
    int64_t block_rows = blocks & 1 ? rows : 1, block_cols = blocks & 2 ? cols : 1;
    twin y = twin_random(format, x.count, 0, 0);
    twin scales = twin_random(AMP_FLOAT32, x.count / block_rows / block_cols, 0, 0);
    bool power_of_two = draw(2);
    EACH_SIDE(side)
    {
        amp_quantize_launch launch = {sizeof launch, rows,       cols,       block_rows,
                                      block_cols,    x.on[side], y.on[side], scales.on[side],
                                      power_of_two};
        assert_ok(CALL(side, quantize, &launch));
    }
    assert_twins_agree(scales, 0);
    assert_twins_agree(y, 0);
}

TEST(quantize_gives_the_cpus_scales_and_values)
{
    const float edges[] = {0, 0, 0, 1e-13F, -1e-12F, 0, 1, INFINITY, 2, NAN, 3, -3e38F};
    for (int i = 0; i < 12; i++) {
        amp_dtype format = float8s[i % 4], dtype = i % 2 ? AMP_BFLOAT16 : AMP_FLOAT32;
        check_quantize(twin_random(dtype, 601 * 37, 1000, 0.0137), 601, 37, 1 + i % 3, format);
        check_quantize(twin_of(edges, AMP_FLOAT32, 12, dtype), 4, 3, 1 + i % 3, format);
    }
}

TEST(transpositions_cover_partial_tiles)
{
    const int64_t shape[] = {3, 45, 70}, dense[] = {45 * 70, 70, 1}, swapped[] = {45 * 70, 1, 45};
    twin src = twin_random(AMP_FLOAT16, 3 * 45 * 70, 999, 0.25);
    const amp_dtype types[] = {AMP_FLOAT16, AMP_FLOAT32};
    for (int i = 0; i < LENGTH(types); i++) {
        twin dst = twin_random(types[i], src.count, 0, 0);
        copy(dst, dense, src, swapped, shape, 3);
        assert_twins_agree(dst, 0);
    }
}

/* Eight dimensions of sixteen operands have more strides than one launch can take. */
TEST(the_widest_program_is_split_and_keeps_its_index)
{
    enum { OPERANDS = AMP_MAX_PROGRAM_OPERANDS, DIMS = 8 };
    const int64_t shape[DIMS] = {3, 2, 2, 3, 2, 2, 2, 4};
    int64_t strides[2 * OPERANDS][DIMS];
    twin arrays[2 * OPERANDS];
    for (int i = 0; i < 2 * OPERANDS; i++) {
        int64_t count = 1;
        for (int d = DIMS - 1; d >= 0; d--) {
            strides[i][d] = i < OPERANDS && draw(4) == 0 ? 0 : count;
            count = count * shape[d] + (i % 2 ? 4 : 1);
        }
        arrays[i] = twin_random(i % 3 ? AMP_FLOAT32 : AMP_FLOAT16, count + 1, 8, 1);
    }
    amp_instruction steps[1 + OPERANDS] = {{.opcode = AMP_OP_INDEX}};
    int32_t results[OPERANDS];
    for (int32_t i = 0; i < OPERANDS; i++) {
        steps[1 + i] = (amp_instruction){AMP_OP_MUL_ADD, i, (i + 1) % OPERANDS, OPERANDS, 0};
        results[i] = OPERANDS + 1 + i;
    }
    EACH_SIDE(side)
    {
        amp_strided operands[2 * OPERANDS];
        for (int i = 0; i < 2 * OPERANDS; i++)
            operands[i] = (amp_strided){twin_at(arrays[i], side, i % 5 == 0), strides[i]};
        amp_pointwise_launch launch = {
            sizeof launch,       shape,   DIMS,     AMP_FLOAT32,   operands, steps,
            operands + OPERANDS, results, OPERANDS, LENGTH(steps), OPERANDS, .skip.handle = NULL};
        assert_ok(CALL(side, pointwise, &launch));
    }
    for (int i = OPERANDS; i < 2 * OPERANDS; i++)
        assert_twins_agree(arrays[i], 0);
}

/* The program does enough work, part of the way through, to be specialised. */
TEST(a_program_gives_the_same_bits_once_it_is_hot)
{
    enum { ROWS = 128, COLS = 1024, STEPS = 60, RUNS = 18 };
    static const int64_t shape[] = {ROWS, COLS}, dense[] = {COLS, 1}, column[] = {1, 0};
    static const amp_opcode cycle[] = {AMP_OP_MUL, AMP_OP_ADD, AMP_OP_SUB, AMP_OP_MUL_ADD};
    twin x = twin_random(AMP_FLOAT16, ROWS * COLS, 999, 1e-3);
    twin per_row = twin_random(AMP_FLOAT32, ROWS, 999, 1e-3);
    twin y = twin_random(AMP_FLOAT32, x.count, 0, 0);
    amp_instruction steps[STEPS] = {{.opcode = AMP_OP_CONSTANT, .constant = 0.3},
                                    {AMP_OP_EXP, 0, 0, 0, 0},
                                    {AMP_OP_DIV, 1, 3, 0, 0}};
    for (int32_t i = 3; i < STEPS; i++)
        steps[i] = (amp_instruction){cycle[i % 4], i + 1, i % 3, 2, 0};
    const amp_strided inputs[] = {{x.on[GPU], dense}, {per_row.on[GPU], column}};
    amp_pointwise_launch launch = {sizeof launch,
                                   shape,
                                   2,
                                   AMP_FLOAT32,
                                   inputs,
                                   steps,
                                   &(amp_strided){y.on[GPU], dense},
                                   &(int32_t){STEPS + 1},
                                   2,
                                   STEPS,
                                   1,
                                   .skip.handle = NULL};
    for (int run = 0; run < RUNS; run++) {
        assert_ok(CALL(GPU, pointwise, &launch));
        if (run == 0)
            assert_ok(CALL(GPU, download, y.on[CPU].handle, y.on[GPU], 4 * (size_t)y.count));
    }
    assert_twins_agree(y, 0);
}

/* The last element is more than 2^31 from the first. Little of the block is touched. */
TEST(offsets_pass_32_bits)
{
    const int64_t count = 3, dense = 1, apart = ((int64_t)1 << 30) + 8;
    twin src = twin_of((float[]){1, 2, 3}, AMP_FLOAT32, count, AMP_FLOAT8_E5M2);
    amp_buffer far = {CALL(GPU, allocate, (size_t)(2 * apart + 1)), 0, AMP_FLOAT8_E5M2};
    if (!far.handle)
        skip();
    twin back = twin_random(AMP_FLOAT8_E5M2, count, 0, 0);
    amp_copy_launch launch = {sizeof launch, &count, 1, {far, &apart}, {src.on[GPU], &dense}};
    assert_ok(CALL(GPU, copy, &launch));
    for (int64_t i = 0; i < count; i++, far.offset += apart)
        assert_ok(CALL(GPU, download, (char *)back.on[CPU].handle + i, far, 1));
    CALL(GPU, deallocate, far.handle);
    assert_memory_equal(back.on[CPU].handle, src.on[CPU].handle, (size_t)count);
}

/* The second shape takes three passes. Values repeat, so an argmax has many ties. */
TEST(long_reductions_go_in_passes)
{
    static const int64_t shapes[][3] = {{2, 40001, 1}, {1, 262657, 17}, {3, 1300, 5}, {300, 7, 1}};
    for (int i = 0; i < LENGTH(shapes); i++) {
        const int64_t *s = shapes[i];
        twin src = twin_random(AMP_BFLOAT16, s[0] * s[1] * s[2], i == 1 ? 1 << 20 : 3, 1);
        for (int reducer = i == 1 ? AMP_REDUCE_ARGMAX : 0; reducer <= AMP_REDUCE_ARGMAX;
             reducer++) {
            twin dst = twin_random(reducer == AMP_REDUCE_ARGMAX ? AMP_INT64 : AMP_FLOAT32,
                                   s[0] * s[2], 0, 0);
            EACH_SIDE(side)
            {
                amp_reduce_launch launch = {
                    sizeof launch, (amp_reducer)reducer, s[0], s[1], s[2], 4,
                    dst.on[side],  src.on[side]};
                assert_ok(CALL(side, reduce, &launch));
            }
            assert_twins_agree(dst, 0);
        }
    }
}

TEST(a_norms_parameters_gather_from_many_rows)
{
    enum { ROWS = 1100, LENGTH = 70 };
    twin x = twin_random(AMP_FLOAT16, ROWS * LENGTH, 8, 0.25), grad = cast(x, AMP_FLOAT16);
    twin mean = twin_random(AMP_FLOAT32, ROWS, 4, 0.25),
         scale = twin_random(AMP_FLOAT32, ROWS, 2, 1);
    twin weight = twin_random(AMP_FLOAT32, LENGTH, 4, 0.5), grad_x = cast(x, AMP_FLOAT16);
    twin grad_weight = cast(weight, AMP_FLOAT32), grad_bias = cast(weight, AMP_FLOAT32);
    EACH_SIDE(side)
    {
        amp_layer_norm_launch launch = {sizeof launch,
                                        ROWS,
                                        LENGTH,
                                        0,
                                        true,
                                        x.on[side],
                                        weight.on[side],
                                        mean.on[side],
                                        scale.on[side],
                                        .grad_y = grad.on[side],
                                        grad_x.on[side],
                                        grad_weight.on[side],
                                        grad_bias.on[side]};
        assert_ok(CALL(side, layer_norm_backward, &launch));
    }
    assert_twins_agree(grad_weight, 0);
    assert_twins_agree(grad_bias, 0);
    assert_twins_agree(grad_x, 0x1p-10);
}

/* These sums round, so only the indices' order gives the CPU's bits. */
TEST(scatter_add_sums_in_order)
{
    enum { ROWS = 3000, WIDTH = 5, COUNT = 2000 };
    int64_t rows[COUNT];
    for (int i = 0; i < COUNT; i++)
        rows[i] = draw(2) ? draw(4) : draw(ROWS);
    twin indices = twin_of(rows, AMP_INT64, COUNT, AMP_INT64);
    twin table = twin_random(AMP_FLOAT32, ROWS * WIDTH, 999, 0.1);
    twin picked = twin_random(AMP_FLOAT32, COUNT * WIDTH, 999, 0.001);
    EACH_SIDE(side)
    {
        amp_rows_launch launch = {sizeof launch,    ROWS,           WIDTH, COUNT, table.on[side],
                                  indices.on[side], picked.on[side]};
        assert_ok(CALL(side, scatter_add, &launch));
    }
    assert_twins_agree(table, 0);
}

TEST(unscale_takes_many_arrays_of_mixed_types)
{
    enum { ARRAYS = 40 };
    twin arrays[ARRAYS], scale = twin_of(&(float){3}, AMP_FLOAT32, 1, AMP_FLOAT32);
    int64_t counts[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
        counts[i] = i % 7 ? draw(5000) : 0;
        arrays[i] = twin_random(i % 21 == 20 ? AMP_BFLOAT16 : AMP_FLOAT32, counts[i] + 1, 99, 1);
    }
    for (int poisoned = 0; poisoned < 2; poisoned++) {
        twin overflow = twin_random(AMP_FLOAT32, 1, 0, 0);
        counts[ARRAYS - 1] = 1 + poisoned;
        arrays[ARRAYS - 1] = twin_of((float[]){1, INFINITY}, AMP_FLOAT32, 2, AMP_FLOAT32);
        EACH_SIDE(side)
        {
            amp_buffer buffers[ARRAYS];
            for (int i = 0; i < ARRAYS; i++)
                buffers[i] = arrays[i].on[side];
            amp_unscale_launch launch = {sizeof launch, buffers,        counts,
                                         ARRAYS,        scale.on[side], overflow.on[side]};
            assert_ok(CALL(side, unscale, &launch));
        }
        assert_near(*(float *)overflow.on[CPU].handle, poisoned, 0);
        assert_twins_agree(overflow, 0);
        for (int i = 0; i < ARRAYS; i++)
            assert_twins_agree(arrays[i], 0);
    }
}

enum { Q, K, V, MASK, OUT, GRAD_OUT, GRAD_Q, GRAD_K, GRAD_V, ATTENTION_OPERANDS };

/* Two rows of four heads, which lie inside their positions. */
static void check_attention(amp_attention_launch how, bool has_mask)
{
    static const int64_t stack[] = {2, 4};
    int64_t kv_heads = 4 / (how.group ? how.group : 1), strides[ATTENTION_OPERANDS][4];
    twin arrays[ATTENTION_OPERANDS];
    for (int i = 0; i < ATTENTION_OPERANDS; i++) {
        int like = i >= GRAD_Q ? i - GRAD_Q : i;
        bool by_key = like == K || like == V;
        int64_t heads = by_key ? kv_heads : 4, rows = by_key ? how.keys : how.queries;
        int64_t cols = like == MASK ? how.keys : like <= K ? how.depth : how.value_depth;
        memcpy(strides[i], (int64_t[]){rows * heads * cols, cols, heads * cols, 1},
               sizeof *strides);
        arrays[i] = twin_random(AMP_FLOAT32, 2 * strides[i][0], 8, 0.125);
    }
    twin row_max = twin_random(AMP_FLOAT32, 8 * how.queries, 0, 0);
    twin inverse_sum = twin_random(AMP_FLOAT32, 8 * how.queries, 0, 0);
    EACH_SIDE(side)
    {
        amp_attention_launch launch = how;
        amp_strided *operands[] = {&launch.q,      &launch.k,      &launch.v,
                                   &launch.mask,   &launch.out,    &launch.grad_out,
                                   &launch.grad_q, &launch.grad_k, &launch.grad_v};
        launch.size = sizeof launch;
        launch.stack = stack;
        launch.stack_ndim = 2;
        launch.scale = 0.25;
        launch.mode = AMP_MATMUL_EXACT;
        launch.row_max = row_max.on[side];
        launch.inverse_sum = inverse_sum.on[side];
        for (int i = 0; i < ATTENTION_OPERANDS; i++) {
            if (i != MASK || has_mask)
                *operands[i] = (amp_strided){arrays[i].on[side], strides[i]};
            if (i == OUT)
                assert_ok(CALL(side, general_attention, &launch));
        }
        assert_ok(CALL(side, general_attention_backward, &launch));
    }
    /* The scores are exact. One rounding for each term of the longest sum, over a group. */
    for (int i = OUT; i < ATTENTION_OPERANDS; i++)
        assert_twins_agree(arrays[i], 4 * 70 * FLOAT_ROUNDOFF);
}

/* Sizes cross the tiles' edges. Some diagonals leave queries with no key, or keys with no query. */
TEST(attention_covers_tiles_groups_diagonals_and_dropout)
{
#define SIZES(q, k) .queries = (q), .keys = (k), .depth = 40, .value_depth = 33
    check_attention((amp_attention_launch){SIZES(33, 70)}, true);
    check_attention((amp_attention_launch){SIZES(70, 70), .causal = true, .group = 2}, false);
    check_attention((amp_attention_launch){SIZES(70, 35), .causal = true, .diagonal = -35}, false);
    check_attention((amp_attention_launch){SIZES(5, 70), .causal = true, .diagonal = 30}, true);
    check_attention((amp_attention_launch){SIZES(1, 65), .group = 4}, false);
    check_attention((amp_attention_launch){SIZES(40, 67), .causal = true, .diagonal = 27,
                                           .group = 2, .dropout = 0.3, .seed = 5, .position = 7},
                    true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(float8_casts_give_the_cpus_values),
        cmocka_unit_test(quantize_gives_the_cpus_scales_and_values),
        cmocka_unit_test(transpositions_cover_partial_tiles),
        cmocka_unit_test(the_widest_program_is_split_and_keeps_its_index),
        cmocka_unit_test(a_program_gives_the_same_bits_once_it_is_hot),
        cmocka_unit_test(offsets_pass_32_bits),
        cmocka_unit_test(long_reductions_go_in_passes),
        cmocka_unit_test(a_norms_parameters_gather_from_many_rows),
        cmocka_unit_test(scatter_add_sums_in_order),
        cmocka_unit_test(unscale_takes_many_arrays_of_mixed_types),
        cmocka_unit_test(attention_covers_tiles_groups_diagonals_and_dropout),
    };
    return run_on_device(argc, argv, tests, LENGTH(tests));
}
