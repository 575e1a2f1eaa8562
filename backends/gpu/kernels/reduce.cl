/* Reduces each chunk of each run. An argmax writes `found`; when it goes over the chunks' results,
 * `origins` has where each of those came from. */
KERNEL reduce(BUFFER(src), BUFFER(origins), BUFFER(dst), BUFFER(found), launch_header header,
              reduce_args args)
{
    SHARED real shared[GROUP];
    array src = OPEN(src, 0), origins = OPEN(origins, 1), dst = OPEN(dst, 2),
          found = OPEN(found, 3);
    team t = join_team(args.shape, MODE);
    int reducer = MODE / KERNEL_FLAG;
    bool largest = reducer != AMP_REDUCE_SUM && reducer != AMP_REDUCE_SUM_SQUARES;

    real mine = largest ? LOWEST : 0;
    int place = t.member; /* of `mine` in the chunk, which is short enough for a float to count */
    FOR_MY_POSITIONS(t, p) {
        real value = load(src, ELEMENT(t, p));
        value = reducer == REDUCE_MAX_MAGNITUDE && value < 0 ? -value : value;
        if (!largest) {
            mine = add(mine, reducer == AMP_REDUCE_SUM ? value : multiply(value, value));
        } else if (value > mine || (IS_NAN(value) && !IS_NAN(mine))) {
            mine = value;
            place = (int)(p - t.begin);
        }
    }
    real total = team_reduce(shared, t, mine, largest);
#if !SPECIALIZED || FIXED_TYPE_3
    bool holds_it = mine == total || IS_NAN(mine);
    real earliest = -team_largest(shared, t, holds_it ? (real)-place : LOWEST + 1);
    if (found.type && is_leader(t)) {
        i64 p = t.begin + (i64)earliest;
        INTEGERS(found)[t.number] = origins.type ? INTEGERS(origins)[ELEMENT(t, p)] : p;
    }
#endif
#if COMPUTE != AMP_INT64
    total = largest ? total : total / REAL_OF(args.divisor);
#endif
    if (dst.type && is_leader(t))
        store(dst, t.number, total);
}
