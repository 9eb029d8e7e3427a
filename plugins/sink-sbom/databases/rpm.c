/* Asks rpm, since its database comes in three formats. */
#include "databases/owners.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line for each package, and after it one for each of its files, which starts with a tab. */
#define FORMAT                                                                                     \
    "%{NAME}\t%{VERSION}-%{RELEASE}\t%{ARCH}\t%|EPOCH?{%{EPOCH}}|\t%|SOURCERPM?{%{SOURCERPM}}|\t"  \
    "%{FILEDIGESTALGO}\n[\t%{FILEDIGESTS}\t%{FILENAMES}\n]"

/* rpm would make a database where it finds none. Debian's keeps it in the home folder. */
static bool find_database(const char *root, char folder[PATH_MAX])
{
    static const char *const files[] = {"rpmdb.sqlite", "Packages", "Packages.db"};
    const char *home = *root ? NULL : getenv("HOME"); /* NOLINT(concurrency-mt-unsafe) */
    const char *const places[][2] = {
        {root, "usr/lib/sysimage/rpm"}, {root, "var/lib/rpm"}, {home, ".rpmdb"}};
    char path[2 * PATH_MAX];

    for (size_t i = 0; i < TW_COUNT_OF(places) && places[i][0]; i++) {
        snprintf(folder, PATH_MAX, "%s/%s", places[i][0], places[i][1]);
        for (size_t k = 0; k < TW_COUNT_OF(files); k++) {
            snprintf(path, sizeof(path), "%s/%s", folder, files[k]);
            if (access(path, F_OK) == 0)
                return true;
        }
    }
    return false;
}

/* Its errors go to `output` too, where they count as damage. Returns its pid, or 0. */
static pid_t start_rpm(const char *folder, int output)
{
    const char *argv[] = {"rpm",           "--dbpath", folder,   "-qa",
                          "--nosignature", "--qf",     (FORMAT), NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid = 0;

    /* rpm expands macros in the path, and a macro can run a command. */
    if (strchr(folder, '%') || posix_spawn_file_actions_init(&actions) != 0)
        return 0;
    if (posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, output, 1) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, output, 2) != 0 ||
        posix_spawnp(&pid, "rpm", &actions, NULL, (char *const *)argv, environ) != 0)
        pid = 0;
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static void read_answer(struct owners *owners, const char *root, struct lines *lines)
{
    static const char *const algorithms[] = {
        "MD5", "MD5", "SHA1", [8] = "SHA256", "SHA384", "SHA512"};
    struct package_name package = owners_system(owners, root, "rpm", NULL);
    const char *algorithm = NULL;

    for (char *line; (line = lines_next(lines));) {
        const char *name = strsep(&line, "\t");
        const char **fields[] = {&package.version, &package.arch, &package.epoch, &package.source};

        if (!*name) {
            const char *digest = strsep(&line, "\t");
            struct claim *claim = line ? owners_find(owners, root, line) : NULL;

            if (owners_claim(owners, claim, &package))
                owners_add_digest(owners, claim, algorithm, digest, false);
            continue;
        }
        for (size_t i = 0; i < TW_COUNT_OF(fields); i++)
            *fields[i] = owners_keep(owners, strsep(&line, "\t"));
        package.name = line ? owners_keep(owners, name) : NULL;
        lines->is_damaged |= !line && strncmp(name, "warning:", strlen("warning:")) != 0;

        unsigned long number = line ? strtoul(line, NULL, 10) : 0;
        algorithm = number < TW_COUNT_OF(algorithms) ? algorithms[number] : NULL;
    }
}

void rpm_read(struct owners *owners, const char *root)
{
    char folder[PATH_MAX];
    struct lines lines = {0};
    int ends[2], status = 0;
    pid_t pid = 0;

    if (!find_database(root, folder))
        return;
    if (pipe2(ends, O_CLOEXEC) == 0) {
        pid = start_rpm(folder, ends[1]);
        close(ends[1]);
        if ((lines.file = fdopen(ends[0], "r")))
            read_answer(owners, root, &lines);
        else
            close(ends[0]);
    }
    if (pid)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (!pid || status != 0 || lines.is_damaged)
        owners_note_damage(owners, folder, "");
}
