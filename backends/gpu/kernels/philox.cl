/* Philox4x32-10 (Salmon et al., SC 2011), as four uniform values. */
INLINED void philox_uniforms(float *values, u64 seed, u64 counter)
{
    u32 x[4] = {(u32)counter, (u32)(counter >> 32), 0, 0};
    u32 key0 = (u32)seed, key1 = (u32)(seed >> 32);
    for (int turn = 0; turn < 10; turn++) {
        u64 first = (u64)0xD2511F53u * x[0], second = (u64)0xCD9E8D57u * x[2];
        x[0] = (u32)(second >> 32) ^ x[1] ^ key0;
        x[1] = (u32)second;
        x[2] = (u32)(first >> 32) ^ x[3] ^ key1;
        x[3] = (u32)first;
        key0 += 0x9E3779B9u;
        key1 += 0xBB67AE85u;
    }
    for (int j = 0; j < 4; j++)
        values[j] = (float)(x[j] >> 8) * (1.0f / 16777216.0f);
}
