KERNEL gather(BUFFER(table), BUFFER(indices), BUFFER(picked), launch_header header, rows_args args)
{
    array table = OPEN(table, 0), picked = OPEN(picked, 2);
    i64 element = GLOBAL_ITEM, i = element / args.width, col = element - i * args.width;
    if (i >= args.count)
        return;
    i64 row = INTEGERS(OPEN(indices, 1))[i];
    bool valid = row >= 0 && row < args.rows;
    store_code(picked.data, picked.type, element,
               valid ? load_code(table.data, table.type, row * args.width + col) : 0);
}
