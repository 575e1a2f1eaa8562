/* A group makes one tile of one gradient, so there are no atomics. With P the weights, and dP their
 * gradient, grad_out * v^T:
 *
 *     delta = the row sums of P * dP      dS = scale * P * (dP - delta)
 *     grad_q = dS k      grad_k = dS^T q      grad_v = P^T grad_out
 *
 * A first launch stores the deltas. They could come from `out`, but that has been rounded. */

enum { OF_DELTAS, OF_Q, OF_K, OF_V };

typedef struct job {
    int result;
    tile_place place; /* its `matrix` counts query heads */
    i64 rows, cols;   /* of the result */
} job;

INLINED i64 count_tiles(i64 matrices, i64 rows, i64 cols)
{
    return matrices * ((rows + TILE - 1) / TILE) * ((cols + TILE - 1) / TILE);
}

/* The second launch has the tiles of grad_q, then of grad_k, then of grad_v. */
INLINED job job_of_group(i64 group, const attention_args *args, bool deltas)
{
    i64 first_of_k = count_tiles(args->matrices, args->queries, args->head_dim);
    i64 first_of_v =
        first_of_k + count_tiles(args->matrices / args->group, args->keys, args->head_dim);
    job made;
    made.result = deltas ? OF_DELTAS : group < first_of_k ? OF_Q : group < first_of_v ? OF_K : OF_V;
    made.rows = made.result < OF_K ? args->queries : args->keys;
    made.cols = deltas ? 1 : made.result == OF_V ? args->value_dim : args->head_dim;
    group -= made.result == OF_V ? first_of_v : made.result == OF_K ? first_of_k : 0;
    made.place = tile_of_group(group, made.rows, made.cols);
    made.place.matrix *= made.result < OF_K ? 1 : args->group;
    return made;
}

KERNEL attention_backward(BUFFER(q), BUFFER(k), BUFFER(v), BUFFER(mask), BUFFER(row_max),
                          BUFFER(inverse_sum), BUFFER(grad_out), BUFFER(deltas), BUFFER(grad_q),
                          BUFFER(grad_k), BUFFER(grad_v), launch_header header, attention_args args)
{
    SHARED real a_tile[TILE * PITCH], b_tile[TILE * PITCH];
    GLOBAL float *deltas = FLOATS(OPEN(deltas, 7));
    job work = job_of_group(GROUP_ID, &args, (MODE & ATTENTION_DELTAS) != 0);
    tile_place place = work.place;
    bool by_query = work.result < OF_K;
    matrix k = matrix_of(OPEN(k, 1), args.k, &args, place.matrix, args.group);
    matrix v = matrix_of(OPEN(v, 2), args.v, &args, place.matrix, args.group);

    /* A tile of queries meets the keys that it sees. A tile of keys meets the queries that see it,
     * in each head of its group. */
    i64 begin = by_query || place.top < args.diagonal ? 0 : place.top - args.diagonal;
    i64 end = by_query ? keys_end(&args, place.top) : args.queries;
    i64 steps = end > begin ? (end - begin + TILE - 1) / TILE : 1, step = 0;

    real dots[MY_ELEMENTS], grads[MY_ELEMENTS], sums[MY_ELEMENTS];
    FOR_MY_ELEMENTS(mine)
        sums[mine] = 0;
    do {
        i64 other = begin + step % steps * TILE;
        score_tile at = {place.matrix + step / steps, by_query ? place.top : other,
                         by_query ? other : place.top};
        matrix q = matrix_of(OPEN(q, 0), args.q, &args, at.head, 1);
        matrix mask = matrix_of(OPEN(mask, 3), args.mask, &args, at.head, 1);
        matrix grad_out = matrix_of(OPEN(grad_out, 6), args.out, &args, at.head, 1);
        tile_dots(dots, a_tile, b_tile, q, k, args.head_dim, at, &args);
        tile_dots(grads, a_tile, b_tile, grad_out, v, work.result == OF_V ? 0 : args.value_dim, at,
                  &args);
        FOR_MY_ELEMENTS(mine) {
            int i = ROW_OF(mine), j = COL_OF(mine);
            i64 query = at.query + i, key = at.key + j, row = at.head * args.queries + query;
            real term = 0;
            if (is_visible(&args, query, key)) {
                real score = score_of(dots[mine], mask, &args, query, key);
                real weight =
                    exp(score - FLOATS(OPEN(row_max, 4))[row]) * FLOATS(OPEN(inverse_sum, 5))[row];
                real kept = MODE & ATTENTION_DROPOUT ? dropout_factor(&args, at.head, query, key) : 1;
                real grad = grads[mine] * kept;
                term = work.result == OF_V        ? weight * kept
                       : work.result == OF_DELTAS ? weight * grad
                                                  : weight * (grad - deltas[row]);
            }
            a_tile[by_query ? i * PITCH + j : j * PITCH + i] = term;
        }
        if (work.result == OF_DELTAS) {
            for (int i = ITEM; i < TILE; i += GROUP)
                b_tile[i * PITCH] = 1;
        } else {
            load_part(b_tile, by_query ? k : work.result == OF_K ? q : grad_out, other, place.left,
                      end, work.cols);
        }
        BARRIER();
        add_tile_matmul(sums, a_tile, b_tile, work.rows - place.top, work.cols - place.left);
        BARRIER();
    } while (++step < steps * (by_query ? 1 : args.group));

    matrix grad =
        by_query ? matrix_of(OPEN(grad_q, 8), args.grad_q, &args, place.matrix, 1)
        : work.result == OF_K
            ? matrix_of(OPEN(grad_k, 9), args.grad_k, &args, place.matrix, args.group)
            : matrix_of(OPEN(grad_v, 10), args.grad_v, &args, place.matrix, args.group);
    FOR_MY_ELEMENTS(mine) {
        i64 row = place.top + ROW_OF(mine), col = place.left + COL_OF(mine);
        if (row >= work.rows || col >= work.cols)
            continue;
        if (work.result == OF_DELTAS)
            deltas[place.matrix * args.queries + row] = sums[mine];
        else
            store(grad.from, AT(grad, row, col),
                  work.result == OF_V ? sums[mine] : sums[mine] * args.scale);
    }
}
