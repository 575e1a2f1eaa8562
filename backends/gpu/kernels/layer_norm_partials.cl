/* What each chunk of the rows adds to the gradients of the weight and the bias. Runs are columns. */
KERNEL layer_norm_partials(BUFFER(x), BUFFER(mean), BUFFER(inverse_std), BUFFER(grad_y),
                         BUFFER(of_weight), BUFFER(of_bias), launch_header header, team_shape shape)
{
    SHARED real shared[GROUP];
    array x = OPEN(x, 0), mean = OPEN(mean, 1), inverse_std = OPEN(inverse_std, 2),
          grad_y = OPEN(grad_y, 3);
    team t = join_team(shape, MODE);

    real weight_sum = 0, bias_sum = 0;
    FOR_MY_POSITIONS(t, row) {
        real grad = load(grad_y, ELEMENT(t, row));
        real normalised = (load(x, ELEMENT(t, row)) - FLOATS(mean)[row]) * FLOATS(inverse_std)[row];
        weight_sum = fma(grad, normalised, weight_sum);
        bias_sum += grad;
    }
    weight_sum = team_sum(shared, t, weight_sum);
    bias_sum = team_sum(shared, t, bias_sum);
    if (is_leader(t)) {
        FLOATS(OPEN(of_weight, 4))[t.number] = weight_sum;
        FLOATS(OPEN(of_bias, 5))[t.number] = bias_sum;
    }
}
