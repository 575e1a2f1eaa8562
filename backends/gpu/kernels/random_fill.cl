/* An item makes four values. */
KERNEL random_fill(BUFFER(dst), launch_header header, random_args args)
{
    float values[4];
    philox_uniforms(values, args.seed, args.position + (u64)GLOBAL_ITEM);
    for (int j = 0; j < 4 && MODE; j += 2) {
        float radius = sqrt(-2 * log(1 - values[j])), angle = 6.2831853f * values[j + 1];
        values[j] = radius * cos(angle);
        values[j + 1] = radius * sin(angle);
    }
    for (int j = 0; j < 4; j++)
        if (4 * GLOBAL_ITEM + j < args.count)
            FLOATS(OPEN(dst, 0))[4 * GLOBAL_ITEM + j] = values[j];
}
