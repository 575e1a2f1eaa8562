/* The kernel's flag centres the rows; without it this is an RMS norm. */
KERNEL layer_norm(BUFFER(x), BUFFER(weight), BUFFER(bias), BUFFER(mean), BUFFER(inverse_std),
                  BUFFER(y), launch_header header, layer_norm_args args)
{
    SHARED real shared[GROUP];
    array x = OPEN(x, 0), weight = OPEN(weight, 1), bias = OPEN(bias, 2), y = OPEN(y, 5);
    team t = join_team(args.shape, MODE);
    real length = (real)args.shape.length, sum = 0, squares = 0;

    if (MODE & KERNEL_FLAG)
        FOR_MY_POSITIONS(t, p)
            sum += load(x, ELEMENT(t, p));
    real center = team_sum(shared, t, sum) / length;
    FOR_MY_POSITIONS(t, p) {
        real distance = load(x, ELEMENT(t, p)) - center;
        squares = fma(distance, distance, squares);
    }
    real factor = 1 / sqrt(team_sum(shared, t, squares) / length + args.eps);

    FOR_MY_POSITIONS(t, p) {
        real normalised = (load(x, ELEMENT(t, p)) - center) * factor;
        store(y, ELEMENT(t, p), fma(normalised, FLOATS(weight)[p], FLOATS(bias)[p]));
    }
    if (is_leader(t)) {
        FLOATS(OPEN(mean, 3))[t.number] = center;
        FLOATS(OPEN(inverse_std, 4))[t.number] = factor;
    }
}
