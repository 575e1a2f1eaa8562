#ifndef AMPKIT_NN_LINEAR_H
#define AMPKIT_NN_LINEAR_H

#include "nn/module.h"

/* Whether it is as amp_nn_linear() made it. A user's module may have the same name. */
bool module_is_linear(const amp_module *module);

#endif
