/* Philox4x32-10 (Salmon et al., SC 2011): four random words for each key and counter. */
#ifndef AMPKIT_FORMATS_PHILOX_H
#define AMPKIT_FORMATS_PHILOX_H

#include <stdint.h>

typedef struct philox_words {
    uint32_t word[4];
} philox_words;

static inline philox_words philox(uint64_t key, uint64_t counter)
{
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    philox_words x = {{(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0}};
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53 * x.word[0];
        uint64_t second = (uint64_t)0xCD9E8D57 * x.word[2];
        x = (philox_words){{(uint32_t)(second >> 32) ^ x.word[1] ^ key0, (uint32_t)second,
                            (uint32_t)(first >> 32) ^ x.word[3] ^ key1, (uint32_t)first}};
        key0 += 0x9E3779B9;
        key1 += 0xBB67AE85;
    }
    return x;
}

#endif
