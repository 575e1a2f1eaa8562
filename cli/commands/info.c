#include "commands/command.h"
#include "failure.h"
#include "json_output.h"
#include "precision.h"

#include <ampkit/device.h>

static bool describe_type(int32_t index, amp_device_type_info *type)
{
    const char *name = amp_device_type_name(index);
    return name && succeeded(amp_device_type_get_info(name, type, sizeof *type));
}

static bool print_as_json(const char *isa)
{
    json_t *devices = json_array();
    bool complete = true;
    amp_device_type_info type;
    for (int32_t i = 0; complete && describe_type(i, &type); i++) {
        json_t *entry =
            json_pack("{ss si ss so so}", "name", type.name, "count", type.device_count,
                      "precision", precision_for(type.autocast_dtype)->name, "isa",
                      json_from_text(type.isa), "description", json_from_text(type.description));
        complete = json_array_append_new(devices, entry) == 0;
    }
    json_t *info = json_pack("{ss ss si so}", "version", amp_version(), "isa", isa, "threads",
                             amp_get_num_threads(), "devices", devices);
    bool printed = json_print(complete ? info : NULL);
    json_decref(info);
    return printed;
}

static bool print_as_text(const char *isa)
{
    printf("version  %s\nisa      %s\nthreads  %d\n\n", amp_version(), isa, amp_get_num_threads());
    printf("device   count  precision  description\n");
    amp_device_type_info type;
    for (int32_t i = 0; describe_type(i, &type); i++)
        printf("%-8s %5d  %-9s  %s\n", type.name, type.device_count,
               precision_for(type.autocast_dtype)->name, type.description);
    return true;
}

static bool show_info(const flag_values *given)
{
    amp_device_type_info host;
    if (!succeeded(amp_device_type_get_info("cpu", &host, sizeof host)))
        return false;
    return given->of[FLAG_JSON] ? print_as_json(host.isa) : print_as_text(host.isa);
}

const command_def info_command = {
    .name = "info",
    .summary = "show the version, the instruction set and the devices",
    .description = "Shows the library's version, the instruction set and thread count of its CPU\n"
                   "kernels, and each device type with the precision that it trains in by default.",
    .examples = "  ampkit info\n"
                "  ampkit info --json",
    .run = show_info,
};
