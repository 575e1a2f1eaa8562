/* When kernels are compiled, with a driver that only keeps count. */
#include "gpu/host/launch.h"
#include "support/check.h"
#include "support/folder.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char machine_code[] = "machine code";
static char general_kernel, special_kernel;

static struct {
    int compiled, loaded;
    bool refuses_binaries;
    const void *launched;
} seen;

static amp_status compile(void *context, const char *name, const char *text, void **kernel,
                          gpu_binary *binary)
{
    (void)context, (void)name;
    seen.compiled++;
    *kernel = strstr(text, "#define SPECIALIZED 1") ? &special_kernel : &general_kernel;
    *binary = (gpu_binary){strdup(machine_code), sizeof machine_code};
    return AMP_OK;
}

static void *load(void *context, const char *name, gpu_binary binary)
{
    (void)context, (void)name;
    assert_int_equal(binary.size, sizeof machine_code);
    assert_string_equal(binary.bytes, machine_code);
    seen.loaded++;
    return seen.refuses_binaries ? NULL : &general_kernel;
}

static amp_status launch(void *context, const gpu_call *call)
{
    (void)context;
    seen.launched = call->kernel;
    return AMP_OK;
}

/* As a new process would find it. */
static gpu_device *new_device(const char *identity)
{
    static const gpu_driver driver = {.compile = compile, .load = load, .launch = launch};
    static gpu_device devices[32];
    static int count;
    gpu_hardware hardware = {.target = {"", GPU_MAX_GROUP, true}, .is_cpu = true};
    snprintf(hardware.identity, sizeof hardware.identity, "%s", identity);
    gpu_device_init(&devices[count], &driver, &hardware);
    seen.compiled = seen.loaded = 0;
    return &devices[count++];
}

static void run(gpu_device *device, int32_t mode, double work)
{
    gpu_launch softmax = {KERNEL_softmax, AMP_FLOAT32, mode, .groups = 1, .work = work};
    assert_ok(gpu_run(device, &softmax));
}

static int compilations_in_new_process(const char *identity)
{
    run(new_device(identity), 1, 1);
    return seen.compiled;
}

static int count_files(const char *pattern)
{
    glob_t found;
    int count = glob(pattern, 0, NULL, &found) == 0 ? (int)found.gl_pathc : 0;
    globfree(&found);
    return count;
}

TEST(only_hot_launches_get_a_kernel_of_their_own)
{
    setenv("AMPKIT_KERNEL_CACHE", "0", 1);
    gpu_device *device = new_device("");
    for (int32_t mode = 1; mode < 100; mode++)
        run(device, mode, 1e6);
    assert_int_equal(seen.compiled, 1);
    for (int i = 0; i < 200; i++)
        run(device, 1, 1e6);
    assert_ptr_equal(seen.launched, &special_kernel);
    run(device, 2, 1e6);
    assert_ptr_equal(seen.launched, &general_kernel);
    assert_int_equal(seen.compiled, 2);
    assert_int_equal(entries_in_folder(), 0);
}

TEST(a_kernel_is_compiled_once_for_each_driver)
{
    setenv("AMPKIT_KERNEL_CACHE", "a/new/folder", 1);
    assert_int_equal(compilations_in_new_process("version 1"), 1);
    assert_int_equal(compilations_in_new_process("version 1"), 0);
    assert_int_equal(compilations_in_new_process("version 2"), 1);
    assert_int_equal(count_files("a/new/folder/*"), 2);
}

TEST(the_cache_is_in_the_users_cache_folder)
{
    char *here = getcwd(NULL, 0);
    unsetenv("AMPKIT_KERNEL_CACHE");
    setenv("HOME", here, 1);
    setenv("XDG_CACHE_HOME", "a relative path, which is to be ignored", 1);
    compilations_in_new_process("");
    assert_int_equal(count_files(".cache/ampkit/kernels/softmax-*"), 1);
    setenv("XDG_CACHE_HOME", here, 1);
    compilations_in_new_process("");
    assert_int_equal(count_files("ampkit/kernels/softmax-*"), 1);
    free(here);
}

/* Changes the byte so far from the end, or cuts the file off there. */
static void damage(long from_end, bool cut)
{
    glob_t found;
    assert_int_equal(glob("softmax-*", 0, NULL, &found), 0);
    FILE *file = fopen(found.gl_pathv[0], "r+b");
    globfree(&found);
    assert_int_equal(fseek(file, -from_end, SEEK_END), 0);
    assert_true(cut ? ftruncate(fileno(file), ftell(file)) == 0 : fputc('\a', file) != EOF);
    fclose(file);
}

TEST(a_damaged_file_never_reaches_the_driver_and_is_replaced)
{
    setenv("AMPKIT_KERNEL_CACHE", ".", 1);
    compilations_in_new_process("");
    for (int i = 0; i < 4; i++) {
        damage(i < 2 ? 12 : 2000, i % 2);
        assert_int_equal(compilations_in_new_process(""), 1);
        assert_int_equal(seen.loaded, 0);
        assert_int_equal(compilations_in_new_process(""), 0);
    }
    seen.refuses_binaries = true;
    assert_int_equal(compilations_in_new_process(""), 1);
    seen.refuses_binaries = false;
}

TEST(a_cache_that_cannot_be_written_costs_only_time)
{
    fclose(fopen("file", "w"));
    setenv("AMPKIT_KERNEL_CACHE", "file/folder", 1);
    for (int i = 0; i < 2; i++)
        assert_int_equal(compilations_in_new_process(""), 1);
}

#define IN_NEW_FOLDER(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, enter_new_folder, leave_new_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_NEW_FOLDER(only_hot_launches_get_a_kernel_of_their_own),
        IN_NEW_FOLDER(a_kernel_is_compiled_once_for_each_driver),
        IN_NEW_FOLDER(the_cache_is_in_the_users_cache_folder),
        IN_NEW_FOLDER(a_damaged_file_never_reaches_the_driver_and_is_replaced),
        IN_NEW_FOLDER(a_cache_that_cannot_be_written_costs_only_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
