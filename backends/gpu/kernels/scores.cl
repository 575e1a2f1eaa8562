/* What attention's kernels share: a tile of scores, computed where it is needed and never stored in
 * global memory. As in matmul.cl, a loop that holds a barrier runs at least once. */

/* One matrix of an operand's stack. */
typedef struct matrix {
    array from;
    i64 first, row, col;
} matrix;

/* `number` counts query heads. Each `group` of them has one matrix of this operand. */
INLINED matrix matrix_of(array from, attention_strides strides, const attention_args *args,
                         i64 number, i64 group)
{
    i64 outer = number / args->stack[2], head = number - outer * args->stack[2];
    matrix m = {from,
                outer / args->stack[1] * strides.stack[0] +
                    outer % args->stack[1] * strides.stack[1] + head / group * strides.stack[2],
                strides.row, strides.col};
    return m;
}

#define AT(m, i, j) ((m).first + (i) * (m).row + (j) * (m).col)

/* The tile at (top, left) of a matrix [rows, cols]. */
INLINED void load_part(LOCAL real *tile, matrix m, i64 top, i64 left, i64 rows, i64 cols)
{
    matrix_strides strides = {m.row, m.col, 0};
    load_tile(tile, m.from, AT(m, top, left), strides, rows - top, cols - left);
}

/* The queries and keys of a tile of scores. */
typedef struct score_tile {
    i64 head, query, key;
} score_tile;

/* dots = that tile of a * b^T, for a [queries, length] and b [keys, length]. */
INLINED void tile_dots(real *dots, LOCAL real *a_tile, LOCAL real *b_tile, matrix a, matrix b,
                       i64 length, score_tile at, const attention_args *args)
{
    matrix b_transposed = {b.from, b.first, b.col, b.row};
    FOR_MY_ELEMENTS(mine)
        dots[mine] = 0;
    i64 k = 0;
    do {
        load_part(a_tile, a, at.query, k, args->queries, length);
        load_part(b_tile, b_transposed, k, at.key, length, args->keys);
        BARRIER();
        add_tile_matmul(dots, a_tile, b_tile, args->queries - at.query, args->keys - at.key);
        BARRIER();
        k += TILE;
    } while (k < length);
}

INLINED bool is_visible(const attention_args *args, i64 query, i64 key)
{
    return query < args->queries && key < args->keys && key <= query + args->diagonal;
}

/* Where the keys end that a tile's queries see. */
INLINED i64 keys_end(const attention_args *args, i64 first_query)
{
    i64 end = first_query + TILE + args->diagonal;
    return end < args->keys ? end : args->keys;
}

/* For a key that is visible. */
INLINED real score_of(real dot, matrix mask, const attention_args *args, i64 query, i64 key)
{
    return dot * args->scale + (mask.from.type ? load(mask.from, AT(mask, query, key)) : 0);
}

/* What dropout multiplies a weight by. */
INLINED real dropout_factor(const attention_args *args, i64 head, i64 query, i64 key)
{
    float draws[4];
    u64 counter = (u64)((query * args->matrices + head) * ((args->keys + 3) / 4) + key / 4);
    philox_uniforms(draws, args->seed, args->position + counter);
    return draws[key % 4] < args->dropout ? 0 : args->kept_factor;
}
