/* Reports as a table, with a column for each run. */
#ifndef AMPKIT_CLI_TABLE_H
#define AMPKIT_CLI_TABLE_H

#include <jansson.h>

/* Takes an array of reports that differ in precision alone. */
void table_print(const json_t *reports);

#endif
