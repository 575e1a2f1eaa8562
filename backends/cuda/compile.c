#include "cuda/compile.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string.h>

extern const char cuda_prelude[];

const gpu_target cuda_target = {cuda_prelude, GPU_MAX_GROUP, .has_float64 = true};

/* NVRTC opens this library by its bare name, which fails where the two are not on the loader's
 * path, as in pip's packages. One that is already loaded is found. */
static void load_builtins(int major, int minor)
{
    Dl_info nvrtc;
    const char *slash =
        dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &nvrtc) ? strrchr(nvrtc.dli_fname, '/') : NULL;
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - nvrtc.dli_fname),
             nvrtc.dli_fname, major, minor);
    dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

cuda_output cuda_output_for(int32_t architecture)
{
    int major = 0, minor = 0, count = 0, known[128];
    nvrtcVersion(&major, &minor);
    load_builtins(major, minor);
    cuda_output output = {.nvrtc_version = major * 1000 + minor * 10};
    if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count > COUNT_OF(known) ||
        nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return output;
    for (int i = 0; i < count; i++)
        if (known[i] <= architecture && known[i] > output.architecture)
            output.architecture = known[i];
    output.is_cubin = output.architecture == architecture;
    return output;
}

static amp_status explain_failure(nvrtcProgram program, const char *name, nvrtcResult result)
{
    size_t size = 0;
    char *log = program && nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS
                    ? calloc(1, size + 1)
                    : NULL;
    if (log)
        nvrtcGetProgramLog(program, log);
    amp_status status = result == NVRTC_ERROR_OUT_OF_MEMORY ? AMP_ERR_MEMORY : AMP_ERR_DEVICE;
    error_record(status, "NVRTC cannot compile the %s kernel (%s): %s", name,
                 nvrtcGetErrorString(result), log ? log : "");
    free(log);
    return status;
}

static nvrtcResult take_output(nvrtcProgram program, bool is_cubin, gpu_binary *binary)
{
    nvrtcResult result = (is_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &binary->size);
    if (result != NVRTC_SUCCESS)
        return result;
    binary->bytes = malloc(binary->size);
    if (!binary->bytes)
        return NVRTC_ERROR_OUT_OF_MEMORY;
    return (is_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, binary->bytes);
}

amp_status cuda_compile(const char *name, const char *text, cuda_output output, gpu_binary *binary)
{
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d",
             output.is_cubin ? "sm" : "compute", output.architecture);
    /* Kernels say where they fuse a multiply and an add. Division, square roots and subnormals
     * follow IEEE 754 by default. */
    const char *options[] = {architecture, "--fmad=false", "--disable-warnings"};
    nvrtcProgram program = NULL;
    nvrtcResult result = nvrtcCreateProgram(&program, text, name, 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = nvrtcCompileProgram(program, COUNT_OF(options), options);
    if (result == NVRTC_SUCCESS)
        result = take_output(program, output.is_cubin, binary);
    amp_status status = result == NVRTC_SUCCESS ? AMP_OK : explain_failure(program, name, result);
    if (program)
        nvrtcDestroyProgram(&program);
    return status;
}
