#include "plugin/plugin_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Checks what `path` names and each folder above. `depth` is 0 for a plugin, 1 for its folder. */
static int check_writers(const char *path, int depth, struct error *error)
{
    char real[PATH_MAX];

    if (!realpath(path, real))
        return error_set(error, -ENOEXEC, "cannot load %s: %s", path, strerror(errno));
    for (char *slash = real; slash; depth++) {
        const char *name = *real ? real : "/";
        struct stat status;

        /* In a sticky folder others cannot replace a subfolder, but could add a plugin. */
        if (stat(name, &status) == 0 && (status.st_mode & S_IWOTH) &&
            !(depth > 1 && (status.st_mode & S_ISVTX)))
            return error_set(error, -EPERM,
                             "as root, no plugin is loaded from %s: %s is world-writable", path,
                             name);
        slash = strrchr(real, '/');
        if (slash)
            *slash = '\0';
    }
    return 0;
}

/* Both the folder that was searched and, if the file is a link, the place that it leads to. */
static int check_safe_for_root(const char *path, struct error *error)
{
    char folder[PATH_MAX] = "";
    int result;

    strncat(folder, path, strrchr(path, '/') - path + 1);
    result = check_writers(folder, 1, error);
    return result ? result : check_writers(path, 0, error);
}

/* dlopen would block on a FIFO, and die of SIGBUS on a file that was cut short. */
static const char *find_flaw(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *flaw = NULL;
    struct stat status;
    ElfW(Ehdr) header;

    if (fd < 0)
        return strerror(errno);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
        read(fd, &header, sizeof(header)) != sizeof(header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        flaw = "it is not a shared object";
    else if (header.e_ehsize == sizeof(header) &&
             header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize >
                 (uint64_t)status.st_size)
        flaw = "it is cut short";
    close(fd);
    return flaw;
}

int plugin_file_open(const char *path, bool trusted, void **library, plugin_entry **entry,
                     struct error *error)
{
    const char *flaw;
    void *symbol;

    if (!trusted && geteuid() == 0) {
        int result = check_safe_for_root(path, error);

        if (result)
            return result;
    }
    flaw = find_flaw(path);
    if (flaw)
        return error_set(error, -ENOEXEC, "%s is not a plugin: %s", path, flaw);
    /* It stays mapped, so that a leak report or a handler that it left can still name its code. */
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!*library)
        return error_set(error, -ENOEXEC, "cannot load the plugin %s: %s", path, dlerror());
    symbol = dlsym(*library, "tw_plugin_entry");
    if (!symbol)
        return error_set(error, -ENOEXEC, "%s is not a plugin: it has no tw_plugin_entry", path);
    memcpy(entry, &symbol, sizeof(*entry));
    return 0;
}
