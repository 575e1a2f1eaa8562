/* The device type that a test program was started for. */
#ifndef AMPKIT_TESTS_DEVICES_CHOSEN_DEVICE_H
#define AMPKIT_TESTS_DEVICES_CHOSEN_DEVICE_H

#include "support/check.h"

extern amp_device_type_info chosen;

/* Loads the example back end and reads the type from the arguments. Returns 0, or the status to
 * exit with: 77 if the machine has no such device. */
int choose_device(int argc, char **argv);

#endif
