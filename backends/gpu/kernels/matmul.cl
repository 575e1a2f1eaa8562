/* A product of any types and strides in one launch, for those that are too small for the library or
 * that it declines. */

#define MY_ELEMENTS (TILE_ELEMENTS / GROUP)

KERNEL matmul(BUFFER(a), BUFFER(b), BUFFER(addend), BUFFER(a_scale), BUFFER(b_scale), BUFFER(out),
              launch_header header, matmul_args args)
{
    SHARED real a_tile[TILE * PITCH], b_tile[TILE * PITCH];
    array a = OPEN(a, 0), b = OPEN(b, 1), addend = OPEN(addend, 2), a_scale = OPEN(a_scale, 3),
          b_scale = OPEN(b_scale, 4), out = OPEN(out, 5);
    tile_place at = tile_of_group(GROUP_ID, args.m, args.n);

    real sums[MY_ELEMENTS];
    for (int mine = 0; mine < MY_ELEMENTS; mine++)
        sums[mine] = 0;
    /* At least one round, so that every path through the kernel meets the barriers. */
    i64 depth = 0;
    do {
        load_tile(a_tile, a, element_at(args.a, at.matrix, at.top, depth), args.a, args.m - at.top,
                  args.k - depth);
        load_tile(b_tile, b, element_at(args.b, at.matrix, depth, at.left), args.b, args.k - depth,
                  args.n - at.left);
        BARRIER();
        for (int mine = 0; mine < MY_ELEMENTS; mine++) {
            int i = (ITEM + mine * GROUP) / TILE, j = (ITEM + mine * GROUP) % TILE;
            real sum = 0;
            if (at.top + i < args.m && at.left + j < args.n)
                for (int d = 0; d < TILE; d++)
                    sum = fma(a_tile[i * PITCH + d], b_tile[d * PITCH + j], sum);
            sums[mine] += sum;
        }
        BARRIER();
        depth += TILE;
    } while (depth < args.k);

    for (int mine = 0; mine < MY_ELEMENTS; mine++) {
        i64 row = at.top + (ITEM + mine * GROUP) / TILE;
        i64 col = at.left + (ITEM + mine * GROUP) % TILE;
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
