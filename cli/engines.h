/* Which of the CPU's matmul engines did a run's work. */
#ifndef AMPKIT_CLI_ENGINES_H
#define AMPKIT_CLI_ENGINES_H

#include <jansson.h>

enum { MAX_ENGINES = 32 };

/* Multiply-adds, by the engine's index. What an engine left to fp32 comes last. */
typedef struct engine_counts {
    double of[MAX_ENGINES + 1];
} engine_counts;

/* Adds the process's counts so far, times `sign`: -1 before some work, and 1 after it. */
void engines_count(engine_counts *counts, double sign);

/* The share of each engine that did any, by name. */
json_t *engines_to_json(const engine_counts *counts);

/* Prints a report's shares, if its precision asks for int8. */
void engines_print(const json_t *report);

#endif
