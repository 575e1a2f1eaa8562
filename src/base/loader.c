#include "base/loader.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char library_folder[PATH_MAX];

/* At load time, since the library's own path may be relative to a directory that changes. */
__attribute__((constructor)) static void find_library_folder(void)
{
    Dl_info info;
    if (dladdr(library_folder, &info) && realpath(info.dli_fname, library_folder))
        *strrchr(library_folder, '/') = '\0';
    else
        library_folder[0] = '\0';
}

PRINTF_LIKE(2) static const void *refuse(loader_reason *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return NULL;
}

/* dlopen() maps segments that lie past the end of a file, and then dies of SIGBUS. */
static bool is_cut_short(const char *path, uint64_t bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    bool is_elf = read(file, &header, sizeof header) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_phentsize == sizeof segment;
    bool cut = false;
    for (size_t i = 0; is_elf && !cut && i < header.e_phnum; i++)
        cut = pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) !=
                  sizeof segment ||
              segment.p_offset + segment.p_filesz > bytes;
    close(file);
    return cut;
}

const void *loader_open_path(const char *path, const char *symbol, loader_reason *why)
{
    char absolute[PATH_MAX];
    struct stat status;
    if (!realpath(path, absolute) || stat(absolute, &status) != 0)
        return refuse(why, "cannot open \"%.200s\": %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(why, "\"%.200s\" is not a file", path);
    if (is_cut_short(absolute, (uint64_t)status.st_size))
        return refuse(why, "\"%.200s\" is cut short", path);
    void *handle = dlopen(absolute, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return refuse(why, "cannot load %s", dlerror());
    const void *found = dlsym(handle, symbol);
    if (found)
        return found;
    dlclose(handle);
    return refuse(why, "\"%.200s\" does not export %s", path, symbol);
}

const void *loader_open_module(const char *name, const char *symbol, loader_reason *why)
{
    char variable[64], path[PATH_MAX + 64];
    snprintf(variable, sizeof variable, "AMPKIT_%s", name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    const char *request = getenv(variable);
    if (request && strcmp(request, "0") == 0)
        return refuse(why, "%s=0 has switched its module off", variable);
    snprintf(path, sizeof path, "%s/ampkit/%s.so", library_folder, name);
    if (!library_folder[0] || access(path, F_OK) != 0)
        return refuse(why, "ampkit was built without its %s module", name);
    return loader_open_path(path, symbol, why);
}
