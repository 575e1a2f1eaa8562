/* Square tiles of a stack of matrices, one for each group. */

#define TILE_ELEMENTS (TILE * TILE)
#define PITCH (TILE + 1) /* so that a column's elements lie in different banks */

/* An item's elements of a tile. */
#define MY_ELEMENTS (TILE_ELEMENTS / GROUP)
#define FOR_MY_ELEMENTS(mine) for (int mine = 0; mine < MY_ELEMENTS; mine++)
#define ROW_OF(mine) ((ITEM + (mine)*GROUP) / TILE)
#define COL_OF(mine) ((ITEM + (mine)*GROUP) % TILE)

/* tile[i][j] = element (i, j) from `first` on, or 0 outside `rows` and `cols`. */
INLINED void load_tile(LOCAL real *tile, array from, i64 first, matrix_strides strides, i64 rows,
                       i64 cols)
{
    for (int e = ITEM; e < TILE_ELEMENTS; e += GROUP) {
        int slow = e / TILE, fast = e % TILE;
        int i = strides.col == 1 ? slow : fast, j = strides.col == 1 ? fast : slow;
        tile[i * PITCH + j] =
            i < rows && j < cols ? load(from, first + i * strides.row + j * strides.col) : 0;
    }
}

#if COMPUTE != AMP_INT64
/* sums += a * b, within `rows` and `cols`. */
INLINED void add_tile_matmul(real *sums, LOCAL const real *a, LOCAL const real *b, i64 rows,
                             i64 cols)
{
    FOR_MY_ELEMENTS(mine) {
        int i = ROW_OF(mine), j = COL_OF(mine);
        real sum = 0;
        if (i < rows && j < cols)
            for (int k = 0; k < TILE; k++)
                sum = fma(a[i * PITCH + k], b[k * PITCH + j], sum);
        sums[mine] += sum;
    }
}
#endif

INLINED i64 element_at(matrix_strides strides, i64 matrix, i64 row, i64 col)
{
    return matrix * strides.batch + row * strides.row + col * strides.col;
}

typedef struct tile_place {
    i64 matrix, top, left;
} tile_place;

INLINED tile_place tile_of_group(i64 group, i64 rows, i64 cols)
{
    i64 down = (rows + TILE - 1) / TILE, across = (cols + TILE - 1) / TILE;
    tile_place place = {group / across / down, group / across % down * TILE, group % across * TILE};
    return place;
}
