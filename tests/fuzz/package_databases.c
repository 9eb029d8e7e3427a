/* Fuzzes sink-sbom's readers: the input is each file of each database at once, and then a path. */
#include "databases/owners.h"
#include "fuzz.h"

#include <sys/stat.h>
#include <unistd.h>

static const char *const folders[] = {
    "etc",     "var",        "var/lib",       "var/lib/dpkg", "var/lib/dpkg/info", "lib",
    "lib/apk", "lib/apk/db", "a-1.dist-info", "node_modules", "node_modules/a",    "g",
    "g/a",     "g/a/1",
};
static const char *const files[] = {
    "etc/os-release",
    "var/lib/dpkg/status",
    "var/lib/dpkg/diversions",
    "var/lib/dpkg/info/a.list",
    "var/lib/dpkg/info/a.md5sums",
    "lib/apk/db/installed",
    "a-1.dist-info/RECORD",
    "node_modules/a/package.json",
    "g/a/1/a-1.pom",
    "VERSION",
};

static char root[] = "/tmp/tracewire-fuzz-XXXXXX";

static const char *below_root(const char *name)
{
    static char path[256];

    snprintf(path, sizeof(path), "%s/%s", root, name);
    return path;
}

static void remove_root(void)
{
    for (size_t i = 0; i < TW_COUNT_OF(files); i++)
        unlink(below_root(files[i]));
    for (size_t i = TW_COUNT_OF(folders); i-- > 0;)
        rmdir(below_root(folders[i]));
    rmdir(root);
}

static void write_databases(const uint8_t *data, size_t size)
{
    if (strstr(root, "XXXXXX")) {
        if (!mkdtemp(root) || atexit(remove_root) != 0)
            abort();
        for (size_t i = 0; i < TW_COUNT_OF(folders); i++)
            mkdir(below_root(folders[i]), 0700);
    }
    for (size_t i = 0; i < TW_COUNT_OF(files); i++) {
        unlink(below_root(files[i]));

        FILE *file = fopen(below_root(files[i]), "we");
        if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const wanted[] = {"lib/f", "node_modules/a/f", "g/a/1/a-1.jar", "src/f"};
    struct owners owners = {0};
    char *path = strndup((const char *)data, size);

    if (!path)
        abort();
    write_databases(data, size);
    for (size_t i = 0; i < TW_COUNT_OF(wanted); i++)
        owners_want(&owners, below_root(wanted[i]));
    owners_want(&owners, path);
    if (size % 3 == 0)
        dpkg_read(&owners, root);
    if (size % 3 <= 1)
        apk_read(&owners, root);
    pip_read(&owners, root);
    for (uint32_t i = 1; i <= owners.paths.count; i++)
        layouts_claim(&owners, i, "/go");
    for (uint32_t i = 0; i < owners.packages.count; i++) {
        for (const char *at = owners_text(&owners, owners.packages.items[i].purl); *at; at++) {
            if (*at <= ' ' || *at > '~')
                abort();
        }
    }
    owners_finish(&owners);
    free(path);
    return 0;
}
