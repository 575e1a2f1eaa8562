/* Choosing a token from logits, in time that is linear in the vocabulary. */
#ifndef AMPKIT_TRAIN_GENERATE_SAMPLER_H
#define AMPKIT_TRAIN_GENERATE_SAMPLER_H

#include <ampkit/generate.h>
#include <ampkit/random.h>

typedef struct sampler {
    double temperature, top_p;
    int64_t top_k, vocabulary;
    amp_generator *generator;
    float *logits;
    struct candidate *candidates;
} sampler;

/* These two need an open scope. A sampler that failed, or is all zeros, can be freed too. */
amp_status sampler_init(sampler *self, const amp_generate_options *options, int64_t vocabulary);
amp_status sampler_choose(sampler *self, amp_tensor *logits, int64_t *token);

void sampler_free(sampler *self);

#endif
