/* A save that fails or is killed at each of its system calls in turn. */
#include "core/fixture.h"
#include "support/folder.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    int calls_left; /* before the fault; negative for none */
    bool kills, has_unnamed_files;
    char calls[256]; /* a letter for each so far */
} disk;

static bool faults(char call)
{
    strncat(disk.calls, (char[]){call, '\0'}, sizeof disk.calls - strlen(disk.calls) - 1);
    if (disk.calls_left-- != 0)
        return false;
    if (disk.kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(write) __real_write, __wrap_write;
__typeof__(fsync) __real_fsync, __wrap_fsync;
__typeof__(linkat) __real_linkat, __wrap_linkat;
__typeof__(access) __real_access, __wrap_access;
int __real_renameat(int, const char *, int, const char *);
int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Takes a little at a time, as a write may. */
ssize_t __wrap_write(int file, const void *data, size_t bytes)
{
    return faults('w') ? -1 : __real_write(file, data, bytes < 24 ? bytes : 24);
}

int __wrap_fsync(int file)
{
    struct stat status;
    return fstat(file, &status) != 0 || faults(S_ISDIR(status.st_mode) ? 'D' : 'S')
               ? -1
               : __real_fsync(file);
}

int __wrap_linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return faults('l') ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}

int __wrap_renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    return faults('R') ? -1 : __real_renameat(from_folder, from, to_folder, to);
}

int __wrap_access(const char *path, int mode)
{
    return disk.has_unnamed_files ? __real_access(path, mode) : -1;
}

static amp_status save_value(const char *path, double value, int calls_before_fault)
{
    disk.calls[0] = '\0';
    disk.calls_left = calls_before_fault;
    amp_scope scope = amp_scope_begin();
    amp_safetensors_save(path, LIST(amp_full(value, AMP_DIMS(20), AMP_FLOAT32, "cpu")), NULL);
    return amp_scope_end(scope);
}

static int begin(void **state)
{
    disk.has_unnamed_files = *state != NULL;
    disk.kills = false;
    if (enter_new_folder(state) != 0 || save_value("old", 1, -1) != AMP_OK)
        return -1;
    return save_value("new", 2, -1) == AMP_OK ? 0 : -1;
}

TEST(the_file_is_synced_before_the_rename_and_the_folder_after)
{
    const char *rest = disk.calls + strspn(disk.calls, "w");
    assert_string_equal(strchr(rest, 'l') ? "SlRD" : "SRD", rest);
}

TEST(a_full_disk_leaves_the_old_file_and_nothing_else)
{
    int calls = (int)strlen(disk.calls);
    assert_ok(save_value("file", 1, -1));
    for (int fault = 0; fault < calls; fault++) {
        assert_int_equal(save_value("file", 2, fault), AMP_ERR_IO);
        assert_memory_equal(amp_error_message(), "file: ", strlen("file: "));
        assert_error(AMP_ERR_IO, "No space left");
        assert_true(same_bytes("file", fault < calls - 1 ? "old" : "new"));
        assert_int_equal(entries_in_folder(), 3);
    }
}

TEST(a_kill_leaves_the_old_file_or_the_new)
{
    int calls = (int)strlen(disk.calls);
    bool leaves_nothing = strchr(disk.calls, 'l') != NULL;
    assert_ok(save_value("file", 1, -1));
    for (int fault = 0, status = 0; fault < calls; fault++) {
        pid_t child = fork();
        disk.kills = child == 0;
        if (child == 0)
            _exit(save_value("file", 2, fault));
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        assert_true(same_bytes("file", fault < calls - 1 ? "old" : "new"));
        if (leaves_nothing && fault < calls - 2)
            assert_int_equal(entries_in_folder(), 3);
    }
}

TEST(links_and_permissions_are_kept)
{
    assert_true(chmod("old", 0640) == 0 && symlink("old", "link") == 0);
    assert_ok(save_value("link", 2, -1));
    struct stat status;
    assert_true(lstat("link", &status) == 0 && S_ISLNK(status.st_mode));
    assert_true(stat("old", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_true(same_bytes("old", "new"));
}

TEST(a_link_to_a_file_that_is_yet_to_be_is_followed)
{
    assert_true(mkdir("links", 0700) == 0 && symlink("../next", "links/first") == 0 &&
                symlink("file", "next") == 0 && symlink("loop", "loop") == 0);
    assert_ok(save_value("links/first", 2, -1));
    assert_true(same_bytes("file", "new"));
    assert_fails(save_value("loop", 2, -1), AMP_ERR_IO, "Too many levels");
}

TEST(a_file_that_lacks_a_part_cannot_be_committed)
{
    amp_replacement *file = amp_replacement_new("old");
    disk.calls_left = 0;
    assert_fails(amp_replacement_write(file, "lost", 4), AMP_ERR_IO, "No space left");
    assert_fails(amp_replacement_commit(file), AMP_ERR_STATE, "a write failed");
    amp_release(file);
    assert_int_equal(entries_in_folder(), 2);
}

TEST(a_lock_outlasts_replacements_and_leaves_nothing)
{
    amp_path_lock *lock = amp_path_lock_new("file");
    assert_ok(save_value("file", 1, -1));
    assert_fails_null(amp_path_lock_new("./file"), AMP_ERR_STATE, "./file: is in use");
    assert_fails_null(amp_path_lock_new("file"), AMP_ERR_STATE, "is in use");
    amp_release(lock);
    assert_non_null(lock = amp_path_lock_new("file"));
    amp_release(lock);
    assert_int_equal(entries_in_folder(), 3);
}

TEST(only_a_regular_file_is_replaced)
{
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_fails(save_value("pipe", 1, -1), AMP_ERR_IO, "pipe: cannot be written: it is not a reg");
    assert_fails(amp_safetensors_check_writable("."), AMP_ERR_IO, "it is a folder");
    assert_fails(amp_safetensors_check_writable("no/file"), AMP_ERR_IO, "No such file");
    assert_fails(amp_safetensors_check_writable("absent/"), AMP_ERR_IO, "No such file");
    assert_fails(amp_safetensors_check_writable("old/file"), AMP_ERR_IO, "Not a directory");
    assert_fails(amp_safetensors_check_writable(""), AMP_ERR_IO, "No such file");
    assert_ok(amp_safetensors_check_writable("file"));
    assert_int_equal(entries_in_folder(), 3);
}

#define BOTH_WAYS(test)                                                                            \
    {#test ".unnamed", test, begin, leave_new_folder, &disk},                                      \
        cmocka_unit_test_setup_teardown(test, begin, leave_new_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(the_file_is_synced_before_the_rename_and_the_folder_after),
        BOTH_WAYS(a_full_disk_leaves_the_old_file_and_nothing_else),
        BOTH_WAYS(a_kill_leaves_the_old_file_or_the_new),
        BOTH_WAYS(links_and_permissions_are_kept),
        BOTH_WAYS(a_link_to_a_file_that_is_yet_to_be_is_followed),
        BOTH_WAYS(a_file_that_lacks_a_part_cannot_be_committed),
        BOTH_WAYS(a_lock_outlasts_replacements_and_leaves_nothing),
        BOTH_WAYS(only_a_regular_file_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
