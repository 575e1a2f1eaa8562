/* A team is the items of a group that share one chunk of one run of an array. */

typedef struct team {
    i64 number;       /* among [outer, chunks, inner] */
    i64 first, step;  /* position p of the run is element first + p * step */
    i64 begin, end;   /* the chunk's positions; none for a team past the last */
    int size, member; /* this item is one of so many */
    int leader, gap;  /* member j is item leader + j * gap */
    bool exists;
} team;

#define FOR_MY_POSITIONS(t, p) for (i64 p = (t).begin + (t).member; p < (t).end; p += (t).size)
#define ELEMENT(t, p) ((t).first + (p) * (t).step)

INLINED team join_team(team_shape shape, int mode)
{
    team t;
    bool interleaved = (mode & TEAMS_INTERLEAVE) != 0;
    t.size = mode & TEAM_SIZE_MASK;
    int teams = GROUP / t.size, which = interleaved ? ITEM % teams : ITEM / t.size;
    t.member = interleaved ? ITEM / teams : ITEM % t.size;
    t.leader = interleaved ? which : which * t.size;
    t.gap = interleaved ? teams : 1;
    t.number = GROUP_ID * teams + which;
    t.step = interleaved ? shape.inner : 1;
    i64 chunk = t.number / t.step, outer = shape.chunks == 1 ? chunk : chunk / shape.chunks;
    t.exists = outer < shape.outer;
    t.first = outer * shape.length * t.step + (t.number - chunk * t.step);
    t.begin = (chunk - outer * shape.chunks) * shape.chunk_length;
    t.end = t.begin + shape.chunk_length;
    t.end = !t.exists ? 0 : t.end < shape.length ? t.end : shape.length;
    return t;
}

INLINED bool is_leader(team t)
{
    return t.exists && t.member == 0;
}

/* Gives each member the sum, or the largest, of their values, always reduced in the same order.
 * Every item of the group must call it. */
INLINED real team_reduce(LOCAL real *shared, team t, real value, bool largest)
{
    int reducers = t.size < 8 ? t.size : 8;
    shared[ITEM] = value;
    BARRIER();
    if (t.member < reducers) {
        for (int j = t.member + reducers; j < t.size; j += reducers) {
            real next = shared[t.leader + j * t.gap];
            value = largest ? larger(value, next) : add(value, next);
        }
        shared[ITEM] = value;
    }
    BARRIER();
    value = shared[t.leader];
    for (int j = 1; j < reducers; j++) {
        real next = shared[t.leader + j * t.gap];
        value = largest ? larger(value, next) : add(value, next);
    }
    BARRIER();
    return value;
}

INLINED real team_sum(LOCAL real *shared, team t, real value)
{
    return team_reduce(shared, t, value, false);
}

INLINED real team_largest(LOCAL real *shared, team t, real value)
{
    return team_reduce(shared, t, value, true);
}
