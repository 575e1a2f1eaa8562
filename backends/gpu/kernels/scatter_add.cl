/* Each element of the table has one owner, which goes through all the indices. So sums are made in
 * the indices' order, with no atomics and no sort. */
KERNEL scatter_add(BUFFER(table), BUFFER(indices), BUFFER(picked), launch_header header,
                   rows_args args)
{
    GLOBAL real *table = (GLOBAL real *)OPEN(table, 0).data;
    array indices = OPEN(indices, 1), picked = OPEN(picked, 2);
    i64 owner = GLOBAL_ITEM / args.width, col = GLOBAL_ITEM - owner * args.width;
    if (owner >= args.owners)
        return;
    for (i64 i = 0; i < args.count; i++) {
        i64 row = INTEGERS(indices)[i];
        if ((row & (args.owners - 1)) == owner && row >= 0 && row < args.rows)
            table[row * args.width + col] += load(picked, i * args.width + col);
    }
}
