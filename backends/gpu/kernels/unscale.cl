/* Unscales and checks many arrays in one launch. They have one type. */

#define CHOOSE(name, slot)                                                                         \
    if (GROUP_ID >= args.first_group[slot]) {                                                      \
        data = OPEN(name, slot).data;                                                              \
        count = args.counts[slot];                                                                 \
        first_group = args.first_group[slot];                                                      \
    }

KERNEL unscale(BUFFER(a), BUFFER(b), BUFFER(c), BUFFER(d), BUFFER(e), BUFFER(f), BUFFER(g),
               BUFFER(h), BUFFER(i), BUFFER(j), BUFFER(k), BUFFER(l), BUFFER(m), BUFFER(n),
               BUFFER(o), BUFFER(p), BUFFER(scale), BUFFER(overflow), launch_header header,
               unscale_args args)
{
    GLOBAL u8 *data = a_base;
    i64 count = 0, first_group = 0;
    CHOOSE(a, 0) CHOOSE(b, 1) CHOOSE(c, 2) CHOOSE(d, 3) CHOOSE(e, 4) CHOOSE(f, 5) CHOOSE(g, 6)
    CHOOSE(h, 7) CHOOSE(i, 8) CHOOSE(j, 9) CHOOSE(k, 10) CHOOSE(l, 11) CHOOSE(m, 12) CHOOSE(n, 13)
    CHOOSE(o, 14) CHOOSE(p, 15)
    array values = array_at(data, TYPE(0));
    float inverse = TYPE(16) ? 1 / FLOATS(OPEN(scale, 16))[0] : 1;

    /* All loads come first, so that they are in flight together. */
    i64 first = (GROUP_ID - first_group) * (GROUP * UNSCALE_EACH) + ITEM;
    real loaded[UNSCALE_EACH];
    for (int turn = 0; turn < UNSCALE_EACH; turn++)
        loaded[turn] = first + turn * GROUP < count ? load(values, first + turn * GROUP) : 0;
    bool finite = true;
    for (int turn = 0; turn < UNSCALE_EACH; turn++) {
        if (first + turn * GROUP >= count)
            continue;
        u64 code = encode(values.type, loaded[turn] * inverse);
        finite = finite && isfinite(decode(values.type, code));
        if (inverse != 1)
            store_code(values.data, values.type, first + turn * GROUP, code);
    }
    if (!finite)
        FLOATS(OPEN(overflow, 17))[0] = 1;
}
