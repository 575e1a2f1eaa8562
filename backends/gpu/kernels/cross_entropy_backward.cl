KERNEL cross_entropy_backward(BUFFER(logits), BUFFER(labels), BUFFER(row_max), BUFFER(log_sum),
                              BUFFER(grad_losses), BUFFER(grad_logits), launch_header header,
                              cross_entropy_args args)
{
    array logits = OPEN(logits, 0), grad_logits = OPEN(grad_logits, 5);
    team t = join_team(args.shape, MODE);
    if (!t.exists)
        return;
    i64 label = INTEGERS(OPEN(labels, 1))[t.number];
    bool ignored = label == args.ignore_index || label < 0 || label >= args.shape.length;
    real largest = FLOATS(OPEN(row_max, 2))[t.number];
    real log_of_sum = FLOATS(OPEN(log_sum, 3))[t.number];
    real grad_loss = FLOATS(OPEN(grad_losses, 4))[t.number];
    FOR_MY_POSITIONS(t, p)
    {
        real probability = exp(load(logits, ELEMENT(t, p)) - largest - log_of_sum);
        real target = p == label ? 1 - args.smoothing + args.spread : args.spread;
        store(grad_logits, ELEMENT(t, p), ignored ? 0 : (probability - target) * grad_loss);
    }
}
