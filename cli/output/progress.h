/* Progress on standard error: a bar on a terminal, and a few plain lines anywhere else. */
#ifndef AMPKIT_CLI_PROGRESS_H
#define AMPKIT_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *label;
    bool on_terminal;
    int64_t first, done, total;
    double began_at, first_step_at, drawn_at;
} progress;

progress progress_begin(const char *label, int64_t first_step, int64_t total_steps);

/* Call after each step. */
void progress_advance(progress *self, double loss);

/* Prints a line above the bar. */
void progress_note(progress *self, const char *line);

/* Leaves the cursor on a fresh line. */
void progress_end(const progress *self);

/* An amp_hub_progress. */
bool show_download(const char *file, int64_t done, int64_t total, void *user_data);

#endif
