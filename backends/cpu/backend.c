/* The CPU back end's table. */
#include "cpu/attention/attention.h"
#include "cpu/matmul/matmul.h"
#include "cpu/memory.h"
#include "cpu/primitives.h"
#include "device/builtin.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

static void *allocate(amp_backend_device device, size_t bytes)
{
    (void)device;
    return cpu_allocate(bytes);
}

static void deallocate(amp_backend_device device, void *handle)
{
    (void)device;
    free(handle);
}

static amp_status upload(amp_backend_device device, amp_buffer dst, const void *src, size_t bytes)
{
    (void)device;
    memcpy((char *)dst.handle + dst.offset, src, bytes);
    return AMP_OK;
}

static amp_status download(amp_backend_device device, void *dst, amp_buffer src, size_t bytes)
{
    (void)device;
    memcpy(dst, (const char *)src.handle + src.offset, bytes);
    return AMP_OK;
}

static amp_status synchronize(amp_backend_device device)
{
    (void)device;
    return AMP_OK;
}

static void empty_cache(amp_backend_device device)
{
    (void)device;
    cpu_scratch_empty_cache();
}

void cpu_rope(const rope_launch *launch)
{
    ISA_PICK(cpu_kernels)->rope(launch);
}

void cpu_dequantize(const dequantize_launch *launch)
{
    ISA_PICK(cpu_kernels)->dequantize(launch);
}

static char model_name[49] = "host processor";

static void read_model_name(void)
{
#if defined(__x86_64__)
    unsigned words[13] = {0};
    for (unsigned leaf = 0; leaf < 3; leaf++) {
        unsigned *part = &words[(size_t)4 * leaf];
        if (!__get_cpuid(0x80000002 + leaf, part, part + 1, part + 2, part + 3))
            return;
    }
    const char *text = (const char *)words;
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    memcpy(model_name, text, length);
    model_name[length] = '\0';
#endif
}

void cpu_describe_backend(amp_backend *backend)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_model_name);
    *backend =
        (amp_backend){.size = sizeof *backend,
                      .version = AMP_BACKEND_VERSION,
                      .device_count = 1,
                      .flags = AMP_BACKEND_HOST_MEMORY | AMP_BACKEND_FLOAT64 | AMP_BACKEND_FLOAT8 |
                               AMP_BACKEND_LOOKUP | AMP_BACKEND_PACKING | AMP_BACKEND_SIN |
                               AMP_BACKEND_NARROW_INTEGERS | AMP_BACKEND_MICROSCALING,
                      .description = model_name,
                      .isa = isa_current_name(),
                      .allocate = allocate,
                      .deallocate = deallocate,
                      .upload = upload,
                      .download = download,
                      .synchronize = synchronize,
                      .matmul = cpu_matmul,
                      .fused_matmul = cpu_matmul,
                      .attention = cpu_attention,
                      .attention_backward = cpu_attention_backward,
                      .general_attention = cpu_attention,
                      .general_attention_backward = cpu_attention_backward,
                      .empty_cache = empty_cache};
    ISA_PICK(cpu_kernels)->fill_in(backend);
}
