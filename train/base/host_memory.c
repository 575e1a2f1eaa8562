#include "base/host_memory.h"

#include <ampkit/device.h>
#include <ampkit/library.h>

#include <math.h>
#include <string.h>

bool is_on_host(const char *device)
{
    const char *host = amp_device_type_name(0);
    return strncmp(device, host, strlen(host)) == 0;
}

double host_memory_available(int sharers)
{
    amp_host_info host = {.memory_left = INFINITY, .address_space_left = INFINITY};
    amp_host_get_info(&host, sizeof host);
    return fmin(host.memory_left / sharers, host.address_space_left);
}
