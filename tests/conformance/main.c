#include "conformance/suite.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FAILED = 1, USAGE_ERROR = 2, NO_DEVICE = 77 };

static const char usage[] =
    "usage: ampkit-conformance [OPTION]...\n"
    "Holds every device that is present to the CPU's results.\n\n"
    "  --backend FILE  load this back end first\n"
    "  --device NAME   only this device, such as cuda:1, or all of this type\n"
    "  --only NAMES    only these ops or primitives, such as softmax,matmul,pointwise\n"
    "  --dtype NAME    only this type, such as bfloat16\n"
    "  --quick         one case of each op and primitive\n"
    "  --verbose       name each check before it runs\n\n"
    "The exit status is 1 if a check fails, 2 for a usage error, and 77 if there is no device.\n";

static amp_dtype dtype_named(const char *name)
{
    for (int dtype = AMP_FLOAT32; amp_dtype_size((amp_dtype)dtype) > 0; dtype++)
        if (strcmp(name, amp_dtype_name((amp_dtype)dtype)) == 0)
            return (amp_dtype)dtype;
    amp_error_set(AMP_ERR_DTYPE, "--dtype takes float32, bfloat16, float16 and the like");
    return AMP_DTYPE_DEFAULT;
}

static int complain(void)
{
    fprintf(stderr, "ampkit-conformance: %s\n", amp_error_message());
    return USAGE_ERROR;
}

/* -1 to go on, or the exit status. */
static int read_flags(suite *chosen, int argc, char **argv)
{
    static const struct option flags[] = {
        {"backend", required_argument, NULL, 'b'}, {"device", required_argument, NULL, 'd'},
        {"only", required_argument, NULL, 'o'},    {"dtype", required_argument, NULL, 't'},
        {"quick", no_argument, NULL, 'q'},         {"verbose", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},          {0}};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'b': amp_backend_load(optarg); break;
        case 'd': chosen->device = optarg; break;
        case 'o': chosen->only = optarg; break;
        case 't': chosen->dtype = dtype_named(optarg); break;
        case 'q': chosen->quick = true; break;
        case 'v': chosen->verbose = true; break;
        case 'h': fputs(usage, stdout); return 0;
        default: fputs(usage, stderr); return USAGE_ERROR;
        }
        if (amp_error_code() != AMP_OK)
            return complain();
    }
    if (optind == argc)
        return -1;
    fputs(usage, stderr);
    return USAGE_ERROR;
}

/* A run that checked nothing has not passed. */
static bool check_device(suite chosen, const char *name)
{
    chosen.device = name;
    check_elementwise_primitives(&chosen);
    check_other_primitives(&chosen);
    check_ops(&chosen);
    check_float8(&chosen);
    printf("%s (%s): %" PRId64 " checks passed, %" PRId64 " failed\n", name,
           amp_device_description(name), chosen.passed, chosen.failed);
    return chosen.failed == 0 && chosen.passed > 0;
}

static int check_type(const suite *chosen, const char *type_name)
{
    amp_device_type_info type;
    if (amp_device_type_get_info(type_name, &type, sizeof type) != AMP_OK)
        return complain();
    if (type.device_count == 0) {
        printf("%s is unavailable: %s\n", type.name, type.description);
        return NO_DEVICE;
    }
    if (strchr(type_name, ':'))
        return !amp_device_description(type_name) ? complain()
               : check_device(*chosen, type_name) ? 0
                                                  : FAILED;
    int status = 0;
    for (int32_t index = 0; index < type.device_count; index++) {
        char name[48];
        snprintf(name, sizeof name, "%s:%d", type.name, index);
        status = check_device(*chosen, name) ? status : FAILED;
    }
    return status;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    suite chosen = {0};
    int status = read_flags(&chosen, argc, argv);
    if (status >= 0)
        return status;
    if (chosen.device)
        return check_type(&chosen, chosen.device);
    status = NO_DEVICE;
    for (int32_t i = 1; amp_device_type_name(i); i++) { /* the first is the CPU */
        int outcome = check_type(&chosen, amp_device_type_name(i));
        status = status == FAILED || outcome == NO_DEVICE ? status : outcome;
    }
    return status;
}
