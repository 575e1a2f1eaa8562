/* One report of several runs. Each is a process of its own, which leaves its data in a file. */
#ifndef AMPKIT_CLI_SHARED_REPORT_H
#define AMPKIT_CLI_SHARED_REPORT_H

#include <ampkit/train.h>

#include <limits.h>

enum { MOST_SHARED_RUNS = 8 };

/* A zeroed one does nothing, as befits a call with no --report. */
typedef struct shared_report {
    char folder[PATH_MAX - 16], path[PATH_MAX]; /* a run's --report */
    char *runs[MOST_SHARED_RUNS];
    int32_t count;
} shared_report;

/* Claims the report's path until the innermost scope ends. */
bool shared_report_begin(shared_report *self, const amp_trainer_options *options);

/* Takes in what the latest run has left, even if it failed. */
void shared_report_collect(shared_report *self);

/* Follows every begin. Writes the report if there is any run to show. */
bool shared_report_end(shared_report *self, const amp_trainer_options *options);

#endif
