/* Philox4x32-10 (Salmon et al., SC 2011). An item makes four values. */
KERNEL random_fill(BUFFER(dst), launch_header header, random_args args)
{
    u64 counter = args.position + (u64)GLOBAL_ITEM;
    u32 x[4] = {(u32)counter, (u32)(counter >> 32), 0, 0};
    u32 key0 = (u32)args.seed, key1 = (u32)(args.seed >> 32);
    for (int turn = 0; turn < 10; turn++) {
        u64 first = (u64)0xD2511F53u * x[0], second = (u64)0xCD9E8D57u * x[2];
        x[0] = (u32)(second >> 32) ^ x[1] ^ key0;
        x[1] = (u32)second;
        x[2] = (u32)(first >> 32) ^ x[3] ^ key1;
        x[3] = (u32)first;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
    float values[4];
    for (int j = 0; j < 4; j++)
        values[j] = (float)(x[j] >> 8) * (1.0f / 16777216.0f);
    for (int j = 0; j < 4 && MODE; j += 2) {
        float radius = sqrt(-2 * log(1 - values[j])), angle = 6.2831853f * values[j + 1];
        values[j] = radius * cos(angle);
        values[j + 1] = radius * sin(angle);
    }
    for (int j = 0; j < 4; j++)
        if (4 * GLOBAL_ITEM + j < args.count)
            FLOATS(OPEN(dst, 0))[4 * GLOBAL_ITEM + j] = values[j];
}
