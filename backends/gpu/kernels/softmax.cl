/* The kernel's flag asks for the logarithm. */
KERNEL softmax(BUFFER(x), BUFFER(y), launch_header header, team_shape shape)
{
    SHARED real shared[GROUP];
    array x = OPEN(x, 0), y = OPEN(y, 1);
    team t = join_team(shape, MODE);

    real largest = LOWEST, sum = 0;
    FOR_MY_POSITIONS(t, p)
        largest = larger(largest, load(x, ELEMENT(t, p)));
    largest = team_largest(shared, t, largest);
    FOR_MY_POSITIONS(t, p)
        sum += exp(load(x, ELEMENT(t, p)) - largest);
    sum = team_sum(shared, t, sum);

    real term = MODE & KERNEL_FLAG ? log(sum) : 1 / sum;
    FOR_MY_POSITIONS(t, p) {
        real shifted = load(x, ELEMENT(t, p)) - largest;
        store(y, ELEMENT(t, p), MODE & KERNEL_FLAG ? shifted - term : exp(shifted) * term);
    }
}
