#include "core/fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_VALUES = 64, SMALL_STACK_BYTES = 256 << 10 };

static amp_scope test_scope;
static int64_t bytes_before;
static int32_t warning_count;
static char last_warning[512];

static void note_warning(amp_warning kind, const char *message, void *user_data)
{
    (void)kind, (void)user_data;
    warning_count++;
    snprintf(last_warning, sizeof last_warning, "%s", message);
}

void check_warned(const char *text, const char *file, int line)
{
    int32_t count = warning_count;
    warning_count = 0;
    if (count == 1 && strstr(last_warning, text))
        return;
    print_error("expected a warning with \"%s\", got %d: \"%s\"\n", text, count, last_warning);
    _fail(file, line);
}

amp_memory_stats memory_of(const char *device)
{
    amp_memory_stats stats = {0};
    assert_ok(amp_memory_get_stats(device, &stats, sizeof stats));
    return stats;
}

static int64_t bytes_on_all_devices(void)
{
    int64_t total = 0;
    for (int32_t type = 0; amp_device_type_name(type); type++) {
        amp_device_type_info info = {0};
        assert_ok(amp_device_type_get_info(amp_device_type_name(type), &info, sizeof info));
        for (int32_t index = 0; index < info.device_count; index++) {
            char name[48];
            snprintf(name, sizeof name, "%s:%d", info.name, index);
            total += memory_of(name).bytes_in_use;
        }
    }
    return total;
}

int begin_unscoped_test(void **state)
{
    (void)state;
    /* Counting memory asks about every type, which would start the machine's real drivers. */
    setenv("AMPKIT_CUDA", "0", 0);
    setenv("AMPKIT_OPENCL", "0", 0);
    amp_error_clear();
    amp_manual_seed(1);
    amp_set_warning_handler(note_warning, NULL);
    warning_count = 0;
    test_scope = 0;
    bytes_before = bytes_on_all_devices();
    return 0;
}

int begin_scoped_test(void **state)
{
    begin_unscoped_test(state);
    test_scope = amp_scope_begin();
    return 0;
}

int end_test(void **state)
{
    (void)state;
    if (test_scope)
        amp_scope_end(test_scope);
    assert_string_equal(amp_error_message(), "");
    assert_string_equal(warning_count ? last_warning : "", "");
    assert_int_equal(bytes_on_all_devices(), bytes_before);
    return 0;
}

amp_tensor *vector(const char *device, amp_dtype dtype, const double *values, int32_t count)
{
    amp_tensor *wide = amp_from_data(values, AMP_DIMS(count), AMP_FLOAT64, "cpu");
    return amp_to_device(amp_cast(wide, dtype), device);
}

amp_tensor *trainable(amp_tensor *tensor)
{
    assert_ok(amp_set_requires_grad(tensor, true));
    return tensor;
}

amp_list *list_of(amp_tensor *const *tensors, int32_t count)
{
    amp_list *list = amp_list_new();
    for (int32_t i = 0; i < count; i++)
        assert_ok(amp_list_append(list, "", tensors[i]));
    return list;
}

double element(amp_tensor *tensor, int64_t index)
{
    amp_scope scope = amp_scope_begin();
    double value = amp_item(amp_narrow(amp_reshape(tensor, AMP_DIMS(-1)), 0, index, 1));
    assert_ok(amp_scope_end(scope));
    return value;
}

uint32_t bits_as_float32(double value)
{
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

void check_values(const amp_tensor *tensor, const double *values, int32_t count, const char *file,
                  int line)
{
    double actual[MAX_VALUES] = {0};
    assert_in_range(count, 0, MAX_VALUES);
    check_ok(amp_tensor_read(tensor, actual, AMP_FLOAT64, count), "reading", file, line);
    for (int32_t i = 0; i < count; i++)
        check_near(actual[i], values[i], 0, "an element", file, line);
}

uint64_t fingerprint(const amp_list *tensors)
{
    uint64_t hash = 0;
    for (int64_t i = 0; i < amp_list_count(tensors); i++) {
        const amp_tensor *tensor = amp_list_tensor(tensors, i);
        int64_t count = amp_tensor_numel(tensor);
        uint64_t *bits = calloc((size_t)count + 1, sizeof *bits);
        if (!bits || amp_tensor_read(tensor, bits, AMP_FLOAT64, count) != AMP_OK)
            abort(); /* this may run on any thread */
        for (int64_t j = 0; j < count; j++)
            hash = (hash ^ hash >> 29 ^ bits[j]) * 0x9E3779B97F4A7C15U + 1;
        free(bits);
    }
    return hash;
}

/* The stack is small, so that deep recursion in the library crashes. */
void run_on_thread(void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, body, argument), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

double next_uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}
