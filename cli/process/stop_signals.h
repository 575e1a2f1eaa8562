/* Ctrl-C, SIGTERM, SIGHUP and SIGXCPU as requests to stop, for a run that has a file to save. */
#ifndef AMPKIT_CLI_STOP_SIGNALS_H
#define AMPKIT_CLI_STOP_SIGNALS_H

#include <stdbool.h>

/* A later Ctrl-C, over a second after the first request, still ends the program at once. */
void stop_signals_catch(void);

/* Lets them end the program again, unless it is already on its way out. */
void stop_signals_release(void);

bool stop_was_requested(void);

#endif
