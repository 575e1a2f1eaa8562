/* Which of the CPU's matmul engines did a run's steps. */
#ifndef AMPKIT_TRAIN_TRAINER_ENGINES_H
#define AMPKIT_TRAIN_TRAINER_ENGINES_H

enum { MAX_ENGINES = 32 };

typedef struct engine_usage {
    double multiply_adds[MAX_ENGINES + 1]; /* by index; what engines left to fp32 comes last */
    const char *names[MAX_ENGINES + 2];    /* of those that did any, then NULL */
    double shares[MAX_ENGINES + 1];
} engine_usage;

/* Adds the process's counts so far, times `sign`: -1 before some work, and 1 after it. */
void engines_count(engine_usage *self, double sign);

/* Fills in the names and shares. */
void engines_summarize(engine_usage *self);

#endif
