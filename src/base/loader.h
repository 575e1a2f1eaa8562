/* The one loader of shared objects, so that the library links no optional dependency.
 *
 * Its calls record no error. They give the address of the symbol asked for, or NULL and the
 * reason. What they load stays for the life of the process, and loading it again is cheap. */
#ifndef AMPKIT_BASE_LOADER_H
#define AMPKIT_BASE_LOADER_H

typedef struct loader_reason {
    char text[384];
} loader_reason;

/* From ampkit/<name>.so beside the library, unless AMPKIT_<NAME> is 0 in the environment. */
const void *loader_open_module(const char *name, const char *symbol, loader_reason *why);

/* From the file at `path`, which is never searched for. */
const void *loader_open_path(const char *path, const char *symbol, loader_reason *why);

#endif
