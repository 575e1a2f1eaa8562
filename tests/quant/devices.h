/* Devices in host memory that each know less of float8 than the CPU does. */
#ifndef AMPKIT_TESTS_QUANT_DEVICES_H
#define AMPKIT_TESTS_QUANT_DEVICES_H

/* "stores" has the types and nothing fused. "declines" turns down every cast and every epilogue.
 * "minimal" has the required primitives alone, and fails any launch that has a float8 operand. */
#define LESSER_DEVICES "stores", "declines", "minimal"

void attach_lesser_devices(void);

#endif
