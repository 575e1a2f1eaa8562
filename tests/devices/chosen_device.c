#include "devices/chosen_device.h"

#include <stdio.h>

amp_device_type_info chosen;

int choose_device(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "toy";
    if (!amp_backend_load(TOY) ||
        amp_device_type_get_info(name, &chosen, sizeof chosen) != AMP_OK) {
        fprintf(stderr, "%s\n", amp_error_message());
        return 1;
    }
    if (chosen.device_count > 0)
        return 0;
    printf("skipped, for want of a %s device: %s\n", chosen.name, chosen.description);
    return 77;
}
