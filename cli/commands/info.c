#include "commands/command.h"
#include "failure.h"
#include "output/json.h"

#include <ampkit/train.h>

typedef struct device_name {
    char text[48];
} device_name;

static bool describe_type(int32_t index, amp_device_type_info *type)
{
    const char *name = amp_device_type_name(index);
    return name && amp_device_type_get_info(name, type, sizeof *type) == AMP_OK;
}

static const char *precision_of(const amp_device_type_info *type)
{
    amp_precision_info precision = {.name = ""};
    amp_precision_get_info(NULL, type->name, &precision, sizeof precision);
    return precision.name;
}

static device_name name_of(const amp_device_type_info *type, int32_t index)
{
    device_name name;
    snprintf(name.text, sizeof name.text, "%s:%d", type->name, index);
    return name;
}

static json_t *hardware_as_json(const amp_device_type_info *type)
{
    json_t *list = json_array();
    for (int32_t i = 0; i < type->device_count; i++)
        list = json_appended(list, json_from_text(amp_device_description(name_of(type, i).text)));
    return list;
}

static bool print_as_json(const char *isa)
{
    json_t *devices = json_array();
    amp_device_type_info type;
    for (int32_t i = 0; describe_type(i, &type); i++) {
        json_t *entry = json_pack(
            "{ss si ss so so so}", "name", type.name, "count", type.device_count, "precision",
            precision_of(&type), "isa", json_from_text(type.isa), "description",
            json_from_text(type.description), "hardware", hardware_as_json(&type));
        devices = json_appended(devices, entry);
    }
    return all_is_well() &&
           json_print(json_pack("{ss ss si so}", "version", amp_version(), "isa", isa, "threads",
                                amp_get_num_threads(), "devices", devices));
}

static void print_type(const amp_device_type_info *type)
{
    const char *precision = precision_of(type);
    if (type->device_count == 0)
        printf("%-10s %-9s  unavailable: %s\n", type->name, precision, type->description);
    for (int32_t i = 0; i < type->device_count; i++) {
        device_name name = name_of(type, i);
        printf("%-10s %-9s  %s\n", type->device_count > 1 ? name.text : type->name, precision,
               amp_device_description(name.text));
    }
}

static bool print_as_text(const char *isa)
{
    printf("version  %s\nisa      %s\nthreads  %d\n\n", amp_version(), isa, amp_get_num_threads());
    printf("device     precision  hardware\n");
    amp_device_type_info type;
    for (int32_t i = 0; describe_type(i, &type); i++)
        print_type(&type);
    return true;
}

static bool show_info(const flag_values *given)
{
    amp_device_type_info host;
    if (amp_device_type_get_info("cpu", &host, sizeof host) != AMP_OK)
        return false;
    return given->of[FLAG_JSON] ? print_as_json(host.isa) : print_as_text(host.isa);
}

const command_def info_command = {
    .name = "info",
    .summary = "show the version, the instruction set and the devices",
    .description = "Shows the library's version, the instruction set and thread count of its CPU\n"
                   "kernels, and each device with the precision that it trains in by default. For\n"
                   "a type with no device, it gives the reason.",
    .examples = "  ampkit info\n"
                "  ampkit info --backend ./toy.so --json",
    .bit = INFO,
    .runs_on_ranks = true,
    .run = show_info,
};
