/* Back ends that live in shared objects: the library's own, and other people's. */
#ifndef AMPKIT_DEVICE_BACKEND_MODULE_H
#define AMPKIT_DEVICE_BACKEND_MODULE_H

#include "device/device_type.h"

/* The first time, attaches the module that comes with the library for `type`, or keeps the reason
 * why not. Records no error. */
void backend_module_attach_own(device_type *type);

#endif
