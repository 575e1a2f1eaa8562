/* Back ends in shared objects, with the library's own ones switched off. */
#include "core/fixture.h"
#include "support/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

TEST(an_absent_back_end_keeps_its_reason)
{
    amp_device_type_info info = {0};
    assert_ok(amp_device_type_get_info("xpu", &info, sizeof info));
    assert_int_equal(info.device_count, 0);
    assert_string_equal(info.description, "AMPKIT_OPENCL=0 has switched its module off");
    assert_int_equal(amp_error_code(), AMP_OK);
    assert_fails_null(amp_zeros(AMP_DIMS(1), AMP_FLOAT32, "cuda:1"), AMP_ERR_DEVICE,
                      "there is no cuda device: AMPKIT_CUDA=0");
    assert_fails_null(amp_device_description("opencl"), AMP_ERR_DEVICE, "AMPKIT_OPENCL=0");
}

TEST(autocast_and_the_scaler_switch_off_with_that_reason)
{
    assert_ok(amp_autocast_begin("cuda", AMP_DTYPE_DEFAULT));
    assert_warned("autocast is disabled (AMPKIT_CUDA=0");
    assert_false(amp_is_autocast_enabled("cuda"));
    assert_false(amp_scaler_is_enabled(amp_scaler_new("cuda", NULL)));
    assert_warned("scaler is disabled (AMPKIT_CUDA=0");
}

static void *load_toy(void *name)
{
    *(const char **)name = amp_backend_load(TOY);
    return NULL;
}

TEST(a_back_end_brings_its_type_once)
{
    assert_fails(amp_synchronize("toy"), AMP_ERR_DEVICE, "unknown device type");
    const char *from_thread = NULL;
    run_on_thread(load_toy, (void *)&from_thread);
    assert_string_equal(from_thread, "toy");
    assert_ptr_equal(amp_backend_load(TOY), from_thread);

    amp_device_type_info info = {0};
    assert_ok(amp_device_type_get_info("toy", &info, sizeof info));
    assert_int_equal(info.device_count, 2);
    assert_int_equal(info.autocast_dtype, AMP_BFLOAT16);
    assert_string_equal(amp_device_description("toy:1"), info.description);
    assert_fails_null(amp_device_description("toy:2"), AMP_ERR_DEVICE, "its type has 2");
    assert_fails_null(amp_tensor_data(FLOATS("toy", 1)), AMP_ERR_DEVICE, "toy:0");
    assert_fails_null(amp_backend_load(FAULTY "second_toy.so"), AMP_ERR_STATE,
                      "toy has a back end already");
}

TEST(a_faulty_back_end_is_refused_and_leaves_no_type)
{
    static const struct {
        const char *path;
        amp_status code;
        const char *message;
    } cases[] = {
        {FAULTY "newer.so", AMP_ERR_UNSUPPORTED, "newer.so\": the back end has version 2"},
        {FAULTY "incomplete.so", AMP_ERR_ARGUMENT, "\"scatter_add\" is missing"},
        {FAULTY "closed.so", AMP_ERR_DEVICE, "closed.so\": the card is not plugged in"},
        {FAULTY "silent.so", AMP_ERR_DEVICE, "did not say why"},
        {FAULTY "unnamed.so", AMP_ERR_ARGUMENT, "device_type is NULL"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++) {
        assert_fails_null(amp_backend_load(cases[i].path), cases[i].code, cases[i].message);
        assert_fails(amp_synchronize("faulty"), AMP_ERR_DEVICE, "unknown device type");
    }
}

static void write_start_of_toy(const char *path, size_t most)
{
    static char bytes[4096];
    FILE *toy = fopen(TOY, "rb"), *copy = fopen(path, "wb");
    assert_true(toy && copy);
    size_t length = toy ? fread(bytes, 1, most, toy) : 0;
    assert_true(copy && fwrite(bytes, 1, length, copy) == length && fclose(copy) == 0);
    assert_true(toy && fclose(toy) == 0);
}

TEST(a_file_that_is_no_back_end_is_refused)
{
    assert_int_equal(enter_new_folder(NULL), 0);
    write_start_of_toy("empty.so", 0);
    write_start_of_toy("cut.so", 3000);
    assert_int_equal(mkfifo("pipe.so", 0600), 0);
    static const char *const cases[][2] = {
        {"absent.so", "cannot open \"absent.so\": No such file"},
        {"", "cannot open"},
        {"libm.so.6", "No such file"}, /* a bare name is not searched for */
        {".", "is not a file"},
        {"pipe.so", "is not a file"},
        {"empty.so", "cannot load"},
        {"cut.so", "is cut short"},
        {LIBRARY, "does not export amp_backend_entry"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++)
        assert_fails_null(amp_backend_load(cases[i][0]), AMP_ERR_IO, cases[i][1]);
    assert_fails_null(amp_backend_load(NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_int_equal(leave_new_folder(NULL), 0);
}

int main(void)
{
    setenv("AMPKIT_CUDA", "0", 1);
    setenv("AMPKIT_OPENCL", "0", 1);
    const struct CMUnitTest tests[] = {
        SCOPED(an_absent_back_end_keeps_its_reason),
        SCOPED(autocast_and_the_scaler_switch_off_with_that_reason),
        SCOPED(a_back_end_brings_its_type_once),
        SCOPED(a_faulty_back_end_is_refused_and_leaves_no_type),
        SCOPED(a_file_that_is_no_back_end_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
