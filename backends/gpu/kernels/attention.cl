/* Attention with an online softmax, as in FlashAttention (Dao et al., 2022). A group makes one tile
 * of the result, going through the keys a tile at a time. */

/* Turns a row of scores into weights relative to the largest so far, and updates that and the sum.
 * Returns what rescales the row's earlier terms. */
INLINED real update_row(LOCAL real *scores, LOCAL real *largest, LOCAL real *sum)
{
    real before = *largest, after = before, added = 0;
    for (int j = 0; j < TILE; j++)
        after = larger(after, scores[j]);
    real shift = after == LOWEST ? 0 : after, rescale = exp(before - shift);
    for (int j = 0; j < TILE; j++) {
        scores[j] = exp(scores[j] - shift);
        added += scores[j];
    }
    *largest = after;
    *sum = fma(*sum, rescale, added);
    return rescale;
}

KERNEL attention(BUFFER(q), BUFFER(k), BUFFER(v), BUFFER(mask), BUFFER(row_max),
                 BUFFER(inverse_sum), BUFFER(out), launch_header header, attention_args args)
{
    SHARED real a_tile[TILE * PITCH], b_tile[TILE * PITCH];
    SHARED real largest[TILE], sum[TILE], rescale[TILE];
    tile_place place = tile_of_group(GROUP_ID, args.queries, args.value_dim);
    score_tile at = {place.matrix, place.top, 0};
    matrix q = matrix_of(OPEN(q, 0), args.q, &args, at.head, 1);
    matrix k = matrix_of(OPEN(k, 1), args.k, &args, at.head, args.group);
    matrix v = matrix_of(OPEN(v, 2), args.v, &args, at.head, args.group);
    matrix mask = matrix_of(OPEN(mask, 3), args.mask, &args, at.head, 1);

    real dots[MY_ELEMENTS], sums[MY_ELEMENTS];
    FOR_MY_ELEMENTS(mine)
        sums[mine] = 0;
    for (int i = ITEM; i < TILE; i += GROUP)
        largest[i] = LOWEST, sum[i] = 0;
    do {
        tile_dots(dots, a_tile, b_tile, q, k, args.head_dim, at, &args);
        FOR_MY_ELEMENTS(mine) {
            i64 query = at.query + ROW_OF(mine), key = at.key + COL_OF(mine);
            a_tile[ROW_OF(mine) * PITCH + COL_OF(mine)] =
                is_visible(&args, query, key) ? score_of(dots[mine], mask, &args, query, key)
                                              : LOWEST;
        }
        load_part(b_tile, v, at.key, place.left, keys_end(&args, at.query), args.value_dim);
        BARRIER();
        for (int i = ITEM; i < TILE; i += GROUP)
            rescale[i] = update_row(a_tile + i * PITCH, largest + i, sum + i);
        BARRIER();
        FOR_MY_ELEMENTS(mine) {
            sums[mine] *= rescale[ROW_OF(mine)];
            if (MODE & ATTENTION_DROPOUT)
                a_tile[ROW_OF(mine) * PITCH + COL_OF(mine)] *=
                    dropout_factor(&args, at.head, at.query + ROW_OF(mine), at.key + COL_OF(mine));
        }
        BARRIER();
        add_tile_matmul(sums, a_tile, b_tile, args.queries - at.query, args.value_dim - place.left);
        BARRIER();
        at.key += TILE;
    } while (at.key < keys_end(&args, at.query));

    matrix out = matrix_of(OPEN(out, 6), args.out, &args, at.head, 1);
    FOR_MY_ELEMENTS(mine) {
        int i = ROW_OF(mine);
        i64 query = at.query + i, col = place.left + COL_OF(mine);
        if (query >= args.queries || col >= args.value_dim)
            continue;
        real inverse = sum[i] == 0 ? 0 : 1 / sum[i];
        store(out.from, AT(out, query, col), sums[mine] * inverse);
        if (col == 0) {
            i64 row = at.head * args.queries + query;
            FLOATS(OPEN(row_max, 4))[row] = largest[i] == LOWEST ? 0 : largest[i];
            FLOATS(OPEN(inverse_sum, 5))[row] = inverse;
        }
    }
}
