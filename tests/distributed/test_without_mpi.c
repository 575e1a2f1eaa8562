/* A build with no MPI module must not let a launcher's ranks each train, and save, alone. */
#include "support/check.h"

#include <stdlib.h>

TEST(a_launcher_and_a_communicator_are_refused)
{
    setenv("OMPI_COMM_WORLD_SIZE", "2", true);
    for (int attempt = 0; attempt < 2; attempt++)
        assert_fails_null(amp_comm_world(), AMP_ERR_UNSUPPORTED, "built without its mpi module");
    assert_fails_null(amp_comm_adopt(0), AMP_ERR_UNSUPPORTED, "built without its mpi module");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_launcher_and_a_communicator_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
