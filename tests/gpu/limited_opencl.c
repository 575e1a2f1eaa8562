#include "limited_opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <string.h>

limited_opencl_state limited_opencl;

/* Declares `real`, the driver's function. */
#define FIND_REAL(name)                                                                            \
    __typeof__(&(name)) real = NULL;                                                               \
    *(void **)&real = dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name)

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    FIND_REAL(clGetDeviceInfo);
    cl_int code = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (code == CL_SUCCESS && param_value && param_name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value = 0;
    if (code == CL_SUCCESS && param_value && param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)param_value = LIMITED_ALLOCATION;
    return code;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    FIND_REAL(clCreateProgramWithSource);
    const char *texts[] = {"#define double this_device_has_no_double\n", strings[0]};
    size_t sizes[] = {0, lengths ? lengths[0] : 0};
    return count == 1 ? real(context, 2, texts, sizes, errcode_ret)
                      : real(context, count, strings, lengths, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    FIND_REAL(clCreateBuffer);
    /* A size of 0 gets the same error as one that is too large. */
    return real(context, flags, size > LIMITED_ALLOCATION ? 0 : size, host_ptr, errcode_ret);
}

/* One kernel for each way in which a launch depends on the size. Limits need not be powers of two.
 */
static size_t largest_group(cl_kernel kernel)
{
    static const struct {
        const char *name;
        size_t items;
    } limits[] = {{"pointwise", 192}, {"reduce", 48}, {"unscale", 64}};
    char name[64] = "";
    FIND_REAL(clGetKernelInfo);
    real(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (strcmp(name, limits[i].name) == 0)
            return limits[i].items;
    return SIZE_MAX;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    FIND_REAL(clGetKernelWorkGroupInfo);
    cl_int code =
        real(kernel, device, param_name, param_value_size, param_value, param_value_size_ret);
    size_t limit =
        limited_opencl.reported_group ? limited_opencl.reported_group : largest_group(kernel);
    size_t *answer = param_value;
    if (code == CL_SUCCESS && answer && param_name == CL_KERNEL_WORK_GROUP_SIZE && *answer > limit)
        *answer = limit;
    return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    FIND_REAL(clEnqueueNDRangeKernel);
    if (local_work_size && local_work_size[0] > largest_group(kernel))
        return CL_INVALID_WORK_GROUP_SIZE;
    limited_opencl.launches++;
    return real(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                local_work_size, num_events_in_wait_list, event_wait_list, event);
}
