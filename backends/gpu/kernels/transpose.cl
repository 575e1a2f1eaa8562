/* A copy that reads down columns and writes along rows, both in whole cache lines. */
KERNEL transpose(BUFFER(src), BUFFER(dst), launch_header header, transpose_args args)
{
    SHARED real tile[TILE * PITCH];
    tile_place at = tile_of_group(GROUP_ID, args.rows, args.cols);
    load_tile(tile, OPEN(src, 0), element_at(args.src, at.matrix, at.top, at.left), args.src,
              args.rows - at.top, args.cols - at.left);
    BARRIER();
    for (int e = ITEM; e < TILE_ELEMENTS; e += GROUP) {
        i64 row = at.top + e / TILE, col = at.left + e % TILE;
        if (row < args.rows && col < args.cols)
            store(OPEN(dst, 1), element_at(args.dst, at.matrix, row, col),
                  tile[e / TILE * PITCH + e % TILE]);
    }
}
