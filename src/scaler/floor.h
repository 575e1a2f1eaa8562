#ifndef AMPKIT_SCALER_FLOOR_H
#define AMPKIT_SCALER_FLOOR_H

#include <ampkit/scaler.h>

/* Its min_scale, below which it never backs off. */
double scaler_floor(const amp_scaler *scaler);

#endif
