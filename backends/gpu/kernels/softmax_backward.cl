/* The kernel's flag says that y is a logarithm. */
KERNEL softmax_backward(BUFFER(y), BUFFER(grad_y), BUFFER(grad_x), launch_header header,
                        team_shape shape)
{
    SHARED real shared[GROUP];
    array y = OPEN(y, 0), grad_y = OPEN(grad_y, 1), grad_x = OPEN(grad_x, 2);
    team t = join_team(shape, MODE);
    bool logarithm = (MODE & KERNEL_FLAG) != 0;

    real sum = 0;
    FOR_MY_POSITIONS(t, p)
        sum += load(grad_y, ELEMENT(t, p)) * (logarithm ? 1 : load(y, ELEMENT(t, p)));
    sum = team_sum(shared, t, sum);
    FOR_MY_POSITIONS(t, p) {
        real result = load(y, ELEMENT(t, p)), given = load(grad_y, ELEMENT(t, p));
        store(grad_x, ELEMENT(t, p),
              logarithm ? given - exp(result) * sum : result * (given - sum));
    }
}
