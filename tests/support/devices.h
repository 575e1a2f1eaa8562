/* Host memory dressed up as accelerators, so that their code paths run anywhere.
 *
 * "cuda" has two devices, counts as asynchronous and has no fused primitives.
 * "xpu" has one device and no float64, and its fused primitives decline every launch.
 */
#ifndef AMPKIT_TESTS_DEVICES_H
#define AMPKIT_TESTS_DEVICES_H

#include <stdint.h>

/* Calling it again changes nothing. */
void attach_test_devices(void);

/* How often the host has read from a "cuda" device, or waited for one. */
int64_t cuda_downloads(void);

/* How many fused launches "xpu" has declined. */
int64_t xpu_declined_launches(void);

#endif
