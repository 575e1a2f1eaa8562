/* test_what_runs ISA LIBRARY. A preload that fails, or an AMPKIT_ISA that cannot be had, is only
 * a warning, after which the other tests would pass on the wrong kernels. */
#include "support/check.h"

#include <dlfcn.h>

static const char *expected_isa, *expected_library;

TEST(the_kernels_are_those_of_the_instruction_set)
{
    amp_device_type_info cpu;
    assert_ok(amp_device_type_get_info("cpu", &cpu, sizeof cpu));
    assert_string_equal(cpu.isa, expected_isa);
}

TEST(calls_reach_the_library)
{
    Dl_info place;
    assert_true(dladdr(amp_version(), &place));
    assert_string_equal(place.dli_fname, expected_library);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    expected_isa = arguments[1];
    expected_library = arguments[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernels_are_those_of_the_instruction_set),
        cmocka_unit_test(calls_reach_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
