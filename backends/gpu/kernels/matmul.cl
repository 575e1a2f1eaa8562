/* A matmul of any types and strides in one launch, for those that are too small for the library or
 * that it declines. */

KERNEL matmul(BUFFER(a), BUFFER(b), BUFFER(addend), BUFFER(a_scale), BUFFER(b_scale), BUFFER(out),
              launch_header header, matmul_args args)
{
    SHARED real a_tile[TILE * PITCH], b_tile[TILE * PITCH];
    array a = OPEN(a, 0), b = OPEN(b, 1), addend = OPEN(addend, 2), a_scale = OPEN(a_scale, 3),
          b_scale = OPEN(b_scale, 4), out = OPEN(out, 5);
    tile_place at = tile_of_group(GROUP_ID, args.m, args.n);

    real sums[MY_ELEMENTS];
    FOR_MY_ELEMENTS(mine)
        sums[mine] = 0;
    /* At least one round, so that every path through the kernel meets the barriers. */
    i64 k = 0;
    do {
        load_tile(a_tile, a, element_at(args.a, at.matrix, at.top, k), args.a, args.m - at.top,
                  args.k - k);
        load_tile(b_tile, b, element_at(args.b, at.matrix, k, at.left), args.b, args.k - k,
                  args.n - at.left);
        BARRIER();
        add_tile_matmul(sums, a_tile, b_tile, args.m - at.top, args.n - at.left);
        BARRIER();
        k += TILE;
    } while (k < args.k);

    FOR_MY_ELEMENTS(mine) {
        i64 row = at.top + ROW_OF(mine), col = at.left + COL_OF(mine);
        if (row >= args.m || col >= args.n)
            continue;
        real result = REAL_OF(args.alpha) * sums[mine];
        if (a_scale.type)
            result *= (1 / FLOATS(a_scale)[element_at(args.a_scale, at.matrix, row, 0)]) *
                      (1 / FLOATS(b_scale)[element_at(args.b_scale, at.matrix, 0, col)]);
        if (addend.type)
            result = fma(REAL_OF(args.beta),
                         load(addend, element_at(args.addend, at.matrix, row, col)), result);
        store(out, element_at(args.out, at.matrix, row, col),
              MODE == out.type ? result : rounded_to(MODE, result));
    }
}
