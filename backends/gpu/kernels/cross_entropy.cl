/* A label out of range is ignored here, and reported by check_indices. */
KERNEL cross_entropy(BUFFER(logits), BUFFER(labels), BUFFER(row_max), BUFFER(log_sum),
                     BUFFER(losses), launch_header header, cross_entropy_args args)
{
    SHARED real shared[GROUP];
    array logits = OPEN(logits, 0);
    team t = join_team(args.shape, MODE);

    real largest = LOWEST, sum = 0, below = 0;
    FOR_MY_POSITIONS(t, p)
    largest = larger(largest, load(logits, ELEMENT(t, p)));
    largest = team_largest(shared, t, largest);
    FOR_MY_POSITIONS(t, p)
    {
        real shifted = load(logits, ELEMENT(t, p)) - largest;
        sum += exp(shifted);
        below += shifted;
    }
    sum = team_sum(shared, t, sum);
    below = team_sum(shared, t, below);
    if (!is_leader(t))
        return;

    i64 label = INTEGERS(OPEN(labels, 1))[t.number];
    bool ignored = label == args.ignore_index || label < 0 || label >= args.shape.length;
    real log_of_sum = log(sum);
    real expected = load(logits, ELEMENT(t, ignored ? 0 : label)) - largest;
    if (args.smoothing > 0)
        expected = (1 - args.smoothing) * expected + args.spread * below;
    FLOATS(OPEN(row_max, 2))[t.number] = ignored ? 0 : largest;
    FLOATS(OPEN(log_sum, 3))[t.number] = ignored ? 0 : log_of_sum;
    FLOATS(OPEN(losses, 4))[t.number] = ignored ? 0 : log_of_sum - expected;
}
