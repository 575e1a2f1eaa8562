/* Making a tensor on the device argv[1] fails, with the words argv[2], and nothing else suffers. */
#include "support/check.h"

static char **words;

TEST(the_error_names_the_cause_each_time)
{
    for (int i = 0; i < 2; i++)
        assert_fails_null(amp_zeros(AMP_DIMS(3), AMP_FLOAT32, words[1]), AMP_ERR_DEVICE, words[2]);
    amp_tensor *on_host = amp_zeros(AMP_DIMS(3), AMP_FLOAT32, "cpu");
    assert_non_null(on_host);
    assert_fails_null(amp_to_device(on_host, words[1]), AMP_ERR_DEVICE, words[2]);
    amp_release(on_host);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_error_names_the_cause_each_time)};
    words = argv;
    return argc == 3 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
