/* When oneDNN is used, and that it behaves. Settings are read once in a process, so each test
 * runs in a fresh one: this program again, given the name of a scenario. */
#include "contract.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum { SIDE = 256, SECONDS_TO_HANG = 60 };

static const char *program;

static bool uses_library(amp_dtype dtype, amp_matmul_mode mode, layout a_layout)
{
    matrix a = matrix_new(dtype, 1, SIDE, SIDE, a_layout);
    matrix out = matrix_new(AMP_FLOAT32, 1, SIDE, SIDE, BY_ROWS);
    matrix_fill(&a, random_normal);
    amp_matmul_stats before = stats_now();
    multiply(out.view, a.view, a.view, mode);
    matrix_free(&a);
    matrix_free(&out);
    return stats_since(before).library > 0;
}

static bool succeeded(pid_t child)
{
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int thread_count(void)
{
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));)
        count += entry->d_name[0] != '.';
    if (threads)
        closedir(threads);
    return count;
}

static bool has_bf16_instructions(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

static bool has_amx(void)
{
#if defined(__x86_64__)
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && edx >> 22 & 1;
#else
    return false;
#endif
}

/* ---- Scenarios ---- */

static bool fp32_is_taken(void)
{
    return uses_library(AMP_FLOAT32, AMP_MATMUL_EXACT, BY_ROWS);
}

static bool nothing_is_taken(void)
{
    return !fp32_is_taken() && !uses_library(AMP_BFLOAT16, AMP_MATMUL_FAST, BY_ROWS);
}

static bool only_dense_fast_bf16_is_taken(void)
{
    return uses_library(AMP_BFLOAT16, AMP_MATMUL_FAST, BY_COLS) == has_bf16_instructions() &&
           !uses_library(AMP_BFLOAT16, AMP_MATMUL_FAST, SPREAD) &&
           !uses_library(AMP_BFLOAT16, AMP_MATMUL_EXACT, BY_ROWS) &&
           !uses_library(AMP_FLOAT16, AMP_MATMUL_FAST, BY_ROWS);
}

static bool bf16_is_taken_only_for_amx(void)
{
    return uses_library(AMP_BFLOAT16, AMP_MATMUL_FAST, BY_COLS) == has_amx();
}

static bool threads_are_ampkits(void)
{
    bool alone = amp_set_num_threads(1) == AMP_OK && fp32_is_taken() && thread_count() == 1;
    return alone && amp_set_num_threads(3) == AMP_OK && fp32_is_taken() && thread_count() == 3;
}

static bool child_finishes(void)
{
    if (amp_set_num_threads(2) != AMP_OK || !fp32_is_taken())
        return false;
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_HANG);
        _exit(!fp32_is_taken());
    }
    return succeeded(child);
}

static bool non_finite_values_stay_in_place(void)
{
    matrix a = matrix_new(AMP_BFLOAT16, 1, 67, 131, BY_ROWS); /* odd, so pairs have a gap */
    matrix_fill(&a, random_normal);
    *at(&a, 0, 5, 0) = NAN;
    *at(&a, 0, 9, 130) = INFINITY;
    matrix_commit(&a);
    check_contract("NT", a.view, amp_matrix_transposed(a.view), (double[ROLE_COUNT]){0});
    check_contract("TN", amp_matrix_transposed(a.view), a.view, (double[ROLE_COUNT]){0});
    matrix_free(&a);
    return (stats_now().library > 0) == has_bf16_instructions();
}

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

static const struct {
    const char *name;
    bool (*holds)(void);
} scenarios[] = {SCENARIO(nothing_is_taken),
                 SCENARIO(only_dense_fast_bf16_is_taken),
                 SCENARIO(bf16_is_taken_only_for_amx),
                 SCENARIO(threads_are_ampkits),
                 SCENARIO(child_finishes),
                 SCENARIO(non_finite_values_stay_in_place)};

static void assert_scenario(const char *name, const char *onednn, const char *isa)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("AMPKIT_ONEDNN", onednn, 1);
        setenv("AMPKIT_ISA", isa, 1);
        execl(program, program, name, (char *)NULL);
        _exit(1);
    }
    assert_true(succeeded(child));
}

TEST(by_default_it_takes_bf16_only_for_amx)
{
    assert_scenario("bf16_is_taken_only_for_amx", "", "");
}

TEST(it_never_takes_exact_bf16_or_what_it_cannot_read)
{
    assert_scenario("only_dense_fast_bf16_is_taken", "always", "");
}

TEST(it_can_be_turned_off)
{
    assert_scenario("nothing_is_taken", "0", "");
}

TEST(it_stays_out_under_a_cap)
{
    if (!has_fast_kernel())
        skip();
    assert_scenario("nothing_is_taken", "always", "scalar");
}

TEST(it_obeys_the_thread_count)
{
    assert_scenario("threads_are_ampkits", "always", "");
}

TEST(it_works_in_a_forked_child)
{
    assert_scenario("child_finishes", "always", "");
}

TEST(it_keeps_non_finite_values)
{
    assert_scenario("non_finite_values_stay_in_place", "always", "");
}

int main(int argc, char **argv)
{
    for (int i = 0; argc > 1 && i < LENGTH(scenarios); i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            return !scenarios[i].holds();
    if (argc > 1)
        return 1;

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_it_takes_bf16_only_for_amx),
        cmocka_unit_test(it_never_takes_exact_bf16_or_what_it_cannot_read),
        cmocka_unit_test(it_can_be_turned_off),
        cmocka_unit_test(it_stays_out_under_a_cap),
        cmocka_unit_test(it_obeys_the_thread_count),
        cmocka_unit_test(it_works_in_a_forked_child),
        cmocka_unit_test(it_keeps_non_finite_values),
    };
    program = argv[0];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
