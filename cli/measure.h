/* Time and memory of this process. */
#ifndef AMPKIT_CLI_MEASURE_H
#define AMPKIT_CLI_MEASURE_H

/* On a clock that never goes back. */
double seconds_now(void);

/* The most that was ever resident; NaN if the system does not tell. */
double peak_resident_bytes(void);

#endif
