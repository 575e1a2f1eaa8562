/* Device types, and attaching back ends to them. Nothing here can be undone, so each test uses
 * names of its own. */
#include "core/fixture.h"

#include <ampkit/backend.h>

#include <stdio.h>

static amp_backend cpu_table(void)
{
    amp_backend table = {0};
    assert_ok(amp_backend_get("cpu", &table, sizeof table));
    return table;
}

static void add_type(const char *name, const amp_backend *table)
{
    assert_ok(amp_device_type_register(name, AMP_BFLOAT16, NULL));
    assert_ok(amp_backend_attach(name, table));
}

TEST(five_types_are_known_from_the_start)
{
    const char *const names[] = {"cpu", "cuda", "xpu", "mps", "opencl"};
    for (int32_t i = 0; i < LENGTH(names); i++) {
        amp_device_type_info info = {0};
        assert_string_equal(amp_device_type_name(i), names[i]);
        assert_ok(amp_device_type_get_info(names[i], &info, sizeof info));
        assert_int_equal(info.autocast_dtype, i == 0 ? AMP_BFLOAT16 : AMP_FLOAT16);
        assert_true(info.device_count > 0 || (i > 0 && info.description[0]));
    }
    assert_null(amp_device_type_name(-1));
    assert_null(amp_device_type_name(LENGTH(names)));
}

TEST(a_bad_device_name_is_explained)
{
    static const struct {
        const char *name, *message;
    } cases[] = {
        {"CPU", "cpu, cuda, xpu"},
        {"", "unknown"},
        {"cp", "unknown"},
        {"hpu", "unknown"},
        {"cpu:", "no valid index"},
        {"cpu:-1", "no valid index"},
        {"cpu:0x", "no valid index"},
        {"cpu:99999999999", "no valid index"},
        {"cpu:1", "has 1"},
        {"mps", "no back end"},
    };
    for (int32_t i = 0; i < LENGTH(cases); i++)
        assert_fails(amp_synchronize(cases[i].name), AMP_ERR_DEVICE, cases[i].message);
    assert_ok(amp_synchronize("cpu:0"));
}

TEST(a_new_type_needs_a_free_and_plain_name)
{
    const char *const names[] = {
        "cuda", "", "Npu", "9pu", "_pu", "npu:0", "twenty_four_characters_x"};
    for (int32_t i = 0; i < LENGTH(names); i++)
        assert_fails(amp_device_type_register(names[i], AMP_FLOAT16, NULL), AMP_ERR_DEVICE,
                     names[i]);
    assert_fails(amp_device_type_register("npu", AMP_FLOAT32, NULL), AMP_ERR_DTYPE, "float32");
    assert_fails(amp_device_type_register("npu", AMP_FLOAT16, "tpu"), AMP_ERR_DEVICE, "tpu");
    assert_ok(amp_device_type_register("twenty_three_characters", AMP_FLOAT16, "cpu"));
}

TEST(a_faulty_table_is_refused)
{
    amp_backend table;
    amp_backend_init(&table, sizeof table);
    assert_fails(amp_backend_attach("mps", &table), AMP_ERR_ARGUMENT, "AMP_BACKEND_VERSION");
    table = cpu_table();
    table.version++;
    assert_fails(amp_backend_attach("mps", &table), AMP_ERR_UNSUPPORTED, "version");
    table = cpu_table();
    table.reduce = NULL;
    assert_fails(amp_backend_attach("mps", &table), AMP_ERR_ARGUMENT, "\"reduce\"");
    table = cpu_table();
    table.size = offsetof(amp_backend, random);
    assert_fails(amp_backend_attach("mps", &table), AMP_ERR_ARGUMENT, "\"random\"");
    table = cpu_table();
    table.device_count = -1;
    assert_fails(amp_backend_attach("mps", &table), AMP_ERR_ARGUMENT, "device_count");
    table = cpu_table();
    assert_fails(amp_backend_attach("cpu", &table), AMP_ERR_STATE, "already");
    assert_fails(amp_backend_attach("abacus", &table), AMP_ERR_DEVICE, "unknown");
    assert_fails(amp_backend_attach("mps", NULL), AMP_ERR_ARGUMENT, "NULL");
    assert_fails(amp_backend_get("mps", &table, sizeof table), AMP_ERR_DEVICE, "no back end");
}

TEST(a_table_may_end_before_the_optional_functions)
{
    amp_backend table = cpu_table();
    table.size = offsetof(amp_backend, empty_cache);
    table.device_count = 3;
    add_type("older", &table);
    assert_ok(amp_backend_get("older", &table, sizeof table));
    assert_true(table.unscale == NULL);

    amp_tensor *x = FLOATS("older:2", 1, 2);
    assert_string_equal(amp_tensor_device(x), "older:2");
    assert_values(amp_add(x, x), 2, 4);
    assert_true(memory_of("older:2").bytes_in_use > 0);
    assert_int_equal(memory_of("older").bytes_in_use, 0);
    assert_ok(amp_memory_empty_cache("older:2"));
}

static amp_status fail_silently(amp_backend_device device, const amp_reduce_launch *launch)
{
    (void)device, (void)launch;
    return AMP_ERR_DEVICE;
}

static amp_status fail_with_context(amp_backend_device device, const amp_matmul_launch *launch)
{
    (void)launch;
    return amp_error_set(AMP_ERR_DEVICE, device.context);
}

TEST(a_failed_launch_is_reported)
{
    amp_backend table = cpu_table();
    table.context = "it is on fire";
    table.reduce = fail_silently;
    table.matmul = fail_with_context;
    add_type("broken", &table);
    amp_tensor *x = FLOATS("broken", 1, 2);
    assert_fails_null(amp_sum(x), AMP_ERR_DEVICE, "broken:0: the back end's reduce failed");
    assert_fails_null(amp_matmul(x, x), AMP_ERR_DEVICE, "it is on fire");
}

static amp_status unscale_if_not_empty(amp_backend_device device, const amp_unscale_launch *launch)
{
    bool empty = launch->array_count == 0;
    for (int64_t i = 0; i < launch->array_count; i++)
        empty = empty || launch->counts[i] == 0;
    return empty ? amp_error_set(AMP_ERR_DEVICE, "empty launch")
                 : cpu_table().unscale(device, launch);
}

TEST(an_empty_gradient_never_reaches_the_back_end)
{
    amp_backend table = cpu_table();
    table.unscale = unscale_if_not_empty;
    add_type("strict", &table);
    amp_tensor *empty = trainable(amp_zeros(AMP_DIMS(0), AMP_FLOAT32, "strict"));
    amp_tensor *also_empty = trainable(amp_clone(amp_detach(empty)));
    amp_tensor *w = WEIGHTS("strict", 3);
    amp_scaler *scaler = amp_scaler_new("strict", NULL);
    amp_tensor *loss = amp_add(amp_sum(w), amp_sum(amp_add(empty, also_empty)));
    assert_ok(amp_backward(amp_scaler_scale(scaler, loss)));
    assert_ok(amp_scaler_step(scaler, amp_sgd(LIST(empty, w), 1)));
    assert_ok(amp_scaler_step(scaler, amp_sgd(LIST(also_empty), 1)));
    assert_values(w, 2);
}

TEST(there_is_room_for_32_types)
{
    char name[24];
    for (int32_t i = 0; !amp_device_type_name(31); i++) {
        snprintf(name, sizeof name, "filler%d", i);
        assert_ok(amp_device_type_register(name, AMP_FLOAT16, NULL));
    }
    assert_fails(amp_device_type_register("more", AMP_FLOAT16, NULL), AMP_ERR_DEVICE, "32");
    assert_ok(amp_autocast_begin(amp_device_type_name(31), AMP_DTYPE_DEFAULT));
    assert_true(amp_is_autocast_enabled(amp_device_type_name(31)));
    assert_false(amp_is_autocast_enabled("cpu"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED(five_types_are_known_from_the_start),
        SCOPED(a_bad_device_name_is_explained),
        SCOPED(a_new_type_needs_a_free_and_plain_name),
        SCOPED(a_faulty_table_is_refused),
        SCOPED(a_table_may_end_before_the_optional_functions),
        SCOPED(a_failed_launch_is_reported),
        SCOPED(an_empty_gradient_never_reaches_the_back_end),
        SCOPED(there_is_room_for_32_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
