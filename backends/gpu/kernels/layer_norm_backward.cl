/* The gradient of x. The kernel's flag says that the rows were centred. */
KERNEL layer_norm_backward(BUFFER(x), BUFFER(mean), BUFFER(inverse_std), BUFFER(grad_y),
                           BUFFER(weight), BUFFER(grad_x), launch_header header, team_shape shape)
{
    SHARED real shared[GROUP];
    array x = OPEN(x, 0), grad_y = OPEN(grad_y, 3), weight = OPEN(weight, 4),
          grad_x = OPEN(grad_x, 5);
    team t = join_team(shape, MODE);
    i64 row = t.exists ? t.number : 0;
    real center = FLOATS(OPEN(mean, 1))[row], factor = FLOATS(OPEN(inverse_std, 2))[row];

    /* Take out what would move the row's spread, and its mean. */
    real along = 0, level = 0;
    FOR_MY_POSITIONS(t, p) {
        real grad = load(grad_y, ELEMENT(t, p)) * FLOATS(weight)[p];
        along = fma(grad, (load(x, ELEMENT(t, p)) - center) * factor, along);
        level += MODE & KERNEL_FLAG ? grad : 0;
    }
    along = team_sum(shared, t, along) / (real)shape.length;
    level = team_sum(shared, t, level) / (real)shape.length;
    FOR_MY_POSITIONS(t, p) {
        real grad = load(grad_y, ELEMENT(t, p)) * FLOATS(weight)[p];
        real normalised = (load(x, ELEMENT(t, p)) - center) * factor;
        store(grad_x, ELEMENT(t, p), (grad - fma(normalised, along, level)) * factor);
    }
}
