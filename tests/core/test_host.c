/* The host's limits, read from made-up trees of /proc and /sys in the working directory. */
#include "base/cgroup.h"
#include "base/host.h"
#include "base/parallel.h"
#include "support/check.h"
#include "support/folder.h"

#include <ampkit/library.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, leave_new_folder)

static host_cpus cpus;

static void put(const char *path, const char *text)
{
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void mount_version_2(const char *groups)
{
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo", "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
}

/* CPUs `first` to `end` - 1 of a host with 32 cores, of which core n has CPUs n and n + 32. */
static const host_cpus *allow(int first, int end)
{
    char path[96], siblings[32];
    cpus = (host_cpus){0};
    for (int cpu = 0; cpu < 64; cpu++) {
        snprintf(path, sizeof path, "sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                 cpu);
        snprintf(siblings, sizeof siblings, "%d,%d\n", cpu % 32, cpu % 32 + 32);
        put(path, siblings);
        cpus.is_allowed[cpu] = cpu >= first && cpu < end;
    }
    host_count_cpus(".", &cpus);
    return &cpus;
}

TEST(a_quota_may_be_on_any_group_above)
{
    mount_version_2("0::/pods/one:a/main\n");
    put("sys/fs/cgroup/pods/one:a/main/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/pods/other/cpu.max", "1000 100000\n");
    assert_true(isinf(cgroup_cpu_quota(".")));
    put("sys/fs/cgroup/pods/one:a/cpu.max", "800000 100000\n");
    assert_near(cgroup_cpu_quota("."), 8, 0);
    put("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
    assert_near(cgroup_cpu_quota("."), 2.5, 0);
    put("sys/fs/cgroup/cpu.max", "200000 100000\n");
    assert_near(cgroup_cpu_quota("."), 2, 0);

    mount_version_2("0::/\n"); /* in a container's namespace */
    assert_near(cgroup_cpu_quota("."), 2, 0);
    mount_version_2("0::/../elsewhere\n");
    assert_true(isinf(cgroup_cpu_quota(".")));
}

TEST(version_1_is_found_wherever_it_is_mounted)
{
    put("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/a\\x2db/job\n3:memory:/a\\x2db\n0::/\n");
    put("proc/self/mountinfo",
        "31 30 0:27 / /set rw - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /a\\134x2db /my\\040cpu rw master:9 - cgroup cgroup rw,cpu,cpuacct\n"
        "33 30 0:28 /a /other rw - cgroup cgroup rw,cpu,cpuacct\n"
        "34 30 0:29 /a\\134x2db /memory rw - cgroup cgroup rw,memory\n");
    const char *const files[][2] = {{"set/cpu.cfs_quota_us", "1000\n"},
                                    {"set/cpu.cfs_period_us", "100000\n"},
                                    {"other/cpu.cfs_quota_us", "1000\n"},
                                    {"other/cpu.cfs_period_us", "100000\n"},
                                    {"my cpu/job/cpu.cfs_quota_us", "-1\n"},
                                    {"my cpu/job/cpu.cfs_period_us", "100000\n"},
                                    {"my cpu/cpu.cfs_quota_us", "400000\n"},
                                    {"my cpu/cpu.cfs_period_us", "100000\n"},
                                    {"memory/memory.limit_in_bytes", "900\n"},
                                    {"memory/memory.stat", "rss 1\ntotal_rss 200\n"}};
    for (int i = 0; i < LENGTH(files); i++)
        put(files[i][0], files[i][1]);
    assert_near(cgroup_cpu_quota("."), 4, 0);
    put("my cpu/job/cpu.cfs_quota_us", "150000\n");
    assert_near(cgroup_cpu_quota("."), 1.5, 0);
    assert_near(host_memory_left("."), 700, 0);
}

TEST(memory_is_the_least_that_the_host_and_the_groups_leave)
{
    put("proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   6 kB\nSwapFree:  2 kB\n");
    mount_version_2("0::/a/b\n");
    put("sys/fs/cgroup/a/b/memory.max", "max\n");
    assert_near(host_memory_left("."), 8192, 0);
    put("sys/fs/cgroup/a/memory.max", "5000\n");
    assert_near(host_memory_left("."), 5000, 0);
    put("sys/fs/cgroup/a/memory.stat", "anon_thp 7\nanon 1000\nfile 3000\n");
    assert_near(host_memory_left("."), 4000, 0);
    put("sys/fs/cgroup/a/b/memory.max", "10\n");
    put("sys/fs/cgroup/a/b/memory.stat", "anon 20\n");
    assert_near(host_memory_left("."), 0, 0);
}

TEST(what_is_missing_or_malformed_sets_no_limit)
{
    cpus = (host_cpus){.is_allowed = {[3] = true, [4000] = true}};
    host_count_cpus(".", &cpus);
    assert_int_equal(host_thread_count(&cpus, 1, NULL), 2);
    assert_true(isinf(host_memory_left(".")));

    put("proc/self/cgroup", "\n:\nwords\n0::/a");
    put("proc/self/mountinfo", "\n - \n1 2 - cgroup2 x rw\n1 2 3 /\\4 /\\ rw - cgroup2 x rw\n"
                               "1 2 3 / /g rw - cgroup2 x rw");
    const char *const quotas[] = {"", "max", "5", "5 0", "0 0", "five 100"};
    for (int i = 0; i < LENGTH(quotas); i++) {
        put("g/a/cpu.max", quotas[i]);
        assert_true(isinf(cgroup_cpu_quota(".")));
    }
    put("g/a/cpu.max", "300 100");
    assert_near(cgroup_cpu_quota("."), 3, 0);
}

TEST(threads_are_the_least_of_the_quota_the_mask_and_the_cores)
{
    assert_int_equal(host_thread_count(allow(0, 64), 1, NULL), 32);
    assert_int_equal(host_thread_count(allow(28, 36), 1, NULL), 8);
    assert_int_equal(host_thread_count(allow(2, 36), 1, NULL), 32);
    mount_version_2("0::/\n");
    put("sys/fs/cgroup/cpu.max", "450000 100000\n");
    assert_int_equal(host_thread_count(allow(0, 64), 1, NULL), 4);
    assert_int_equal(host_thread_count(allow(0, 3), 1, NULL), 3);
    put("sys/fs/cgroup/cpu.max", "10000 100000\n");
    assert_int_equal(host_thread_count(allow(0, 64), 1, NULL), 1);
}

static int32_t threads_of_rank(int first, int end, int32_t ranks, int32_t on_each_cpu)
{
    static int32_t ranks_on_cpu[HOST_MAX_CPUS];
    for (int cpu = first; cpu < end; cpu++)
        ranks_on_cpu[cpu] = on_each_cpu;
    return host_thread_count(allow(first, end), ranks, ranks_on_cpu);
}

TEST(ranks_divide_the_cores_and_the_quota)
{
    assert_int_equal(threads_of_rank(0, 64, 4, 4), 8);
    assert_int_equal(threads_of_rank(0, 30, 3, 3), 10);
    assert_int_equal(threads_of_rank(0, 16, 2, 1), 16); /* each has a socket */
    assert_int_equal(threads_of_rank(0, 2, 5, 5), 1);
    mount_version_2("0::/\n");
    put("sys/fs/cgroup/cpu.max", "600000 100000\n");
    assert_int_equal(threads_of_rank(0, 16, 2, 1), 3);
}

TEST(a_count_that_was_asked_for_comes_before_the_default)
{
    amp_host_info host;
    assert_ok(amp_host_get_info(&host, sizeof host));
    assert_true(host.cores >= 1 && host.cores <= host.cpus && host.memory_left > 0);
    assert_fails(amp_host_get_info(&host, 1), AMP_ERR_ARGUMENT, "host_get_info");
    int32_t initial = amp_get_num_threads();
    if (!getenv("OMP_NUM_THREADS"))
        assert_int_equal(initial, (int32_t)fmax(fmin(host.cores, host.cpu_quota), 1));

    static int32_t crowd[HOST_MAX_CPUS];
    for (int cpu = 0; cpu < HOST_MAX_CPUS; cpu++)
        crowd[cpu] = HOST_MAX_CPUS;
    setenv("OMP_NUM_THREADS", "1024", true);
    parallel_share_host(HOST_MAX_CPUS, crowd);
    assert_true(amp_get_num_threads() >= initial);
    setenv("OMP_NUM_THREADS", "", true);
    parallel_share_host(HOST_MAX_CPUS, crowd);
    assert_int_equal(amp_get_num_threads(), 1);
    assert_ok(amp_set_num_threads(host.cpus + 1));
    assert_int_equal(amp_get_num_threads(), host.cpus + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_quota_may_be_on_any_group_above),
        IN_FOLDER(version_1_is_found_wherever_it_is_mounted),
        IN_FOLDER(memory_is_the_least_that_the_host_and_the_groups_leave),
        IN_FOLDER(what_is_missing_or_malformed_sets_no_limit),
        IN_FOLDER(threads_are_the_least_of_the_quota_the_mask_and_the_cores),
        IN_FOLDER(ranks_divide_the_cores_and_the_quota),
        cmocka_unit_test(a_count_that_was_asked_for_comes_before_the_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
