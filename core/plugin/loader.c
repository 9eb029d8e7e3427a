#include "plugin/loader.h"

#include "plugin/plugin_file.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct loaded_plugin {
    struct loaded_plugin *next;
    void *library;
    struct tw_plugin descriptor;
};

int loader_add_folder(struct loader *loader, const char *path, struct error *error)
{
    DIR *folder;

    if (loader->complete)
        return error_set(error, -EINVAL, "plugin folders must be given before any plugin is used");
    folder = opendir(path);
    if (!folder)
        return error_set(error, -errno, "cannot read the plugin folder %s: %s", path,
                         strerror(errno));
    closedir(folder);
    return strings_append(&loader->folders, path) < 0 ? error_no_memory(error) : 0;
}

/* The installed folder lies beside this library, wherever that is. It is always the last. */
static int add_standard_folders(struct loader *loader)
{
    static const char folder_name[] = "tracewire";
    const char *list = secure_getenv("TRACEWIRE_PLUGIN_PATH");
    char library[PATH_MAX], path[PATH_MAX + 16];
    Dl_info info;

    /* An empty entry does not stand for the current directory, as it would in PATH. */
    while (list && *(list += strspn(list, ":"))) {
        size_t length = strcspn(list, ":");

        if (strings_append_bytes(&loader->folders, list, length) < 0)
            return -ENOMEM;
        list += length;
    }
    if (!dladdr(folder_name, &info) || !realpath(info.dli_fname, library))
        return -ENOMEM;
    *strrchr(library, '/') = '\0';
    snprintf(path, sizeof(path), "%s/%s", library, folder_name);
    return strings_append(&loader->folders, path);
}

/* Notes the plugin that a file is, if it is called ROLE-NAME.so. */
static int note_file(struct loader *loader, const char *file)
{
    for (uint32_t role = TW_ROLE_BACKEND; role <= TW_ROLE_TRANSFORM; role++) {
        size_t prefix = strlen(role_name(role)), length = strlen(file);
        char name[NAME_MAX + 1];

        if (strncmp(file, role_name(role), prefix) != 0 || file[prefix] != '-' ||
            strcmp(file + length - 3, ".so") != 0)
            continue;
        snprintf(name, sizeof(name), "%.*s", (int)(length - prefix - 4), file + prefix + 1);
        if (descriptor_is_name(name) && !strings_contain(&loader->names[role], name))
            return strings_append(&loader->names[role], name);
    }
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int scan(struct loader *loader, struct error *error)
{
    int result;

    if (loader->complete)
        return 0;
    result = add_standard_folders(loader);
    for (size_t i = 0; !result && i < loader->folders.count; i++) {
        DIR *folder = opendir(loader->folders.items[i]);
        const struct dirent *entry;

        if (!folder) {
            result = errno == ENOMEM ? -ENOMEM : 0;
            continue;
        }
        while (!result && (entry = readdir(folder)))
            result = note_file(loader, entry->d_name);
        closedir(folder);
    }
    if (result)
        return error_no_memory(error);
    for (size_t role = 0; role < TW_COUNT_OF(loader->names); role++)
        TW_ARRAY_SORT(&loader->names[role], compare_names);
    loader->complete = true;
    return 0;
}

const struct strings *loader_names(struct loader *loader, uint32_t role, struct error *error)
{
    return scan(loader, error) < 0 ? NULL : &loader->names[role <= TW_ROLE_TRANSFORM ? role : 0];
}

/* The file `packages` in the installed folder has a line "ROLE-NAME PACKAGE" for each plugin. */
bool loader_name_missing(const struct loader *loader, uint32_t role, const char *name,
                         struct error *error)
{
    char path[PATH_MAX], its_role[16], its_name[128], package[128];
    bool known = false;
    FILE *list;

    snprintf(path, sizeof(path), "%s/packages", loader->folders.items[loader->folders.count - 1]);
    list = fopen(path, "re");
    if (!list)
        return false;
    while (!known && fscanf(list, " %15[^-]-%127s %127s", its_role, its_name, package) == 3)
        known =
            strcmp(its_role, role_name(role)) == 0 &&
            (name ? strcmp(its_name, name) == 0 : !strings_contain(&loader->names[role], its_name));
    fclose(list);
    if (known && strcmp(package, "-") == 0)
        error_set(error, -ENOENT, "the %s '%s' does not exist for this architecture", its_role,
                  its_name);
    else if (known)
        error_set(error, -ENOENT, "the %s '%s' is not installed; it is in the package %s", its_role,
                  its_name, package);
    return known;
}

static void unload(struct loaded_plugin *plugin)
{
    descriptor_finish(&plugin->descriptor);
    if (plugin->library)
        dlclose(plugin->library);
    free(plugin);
}

/* Keeps a plugin that loaded, or drops one that did not, and returns the result. */
static int keep(struct loader *loader, struct loaded_plugin *plugin, int result)
{
    if (result) {
        unload(plugin);
    } else {
        plugin->next = loader->loaded;
        loader->loaded = plugin;
    }
    return result;
}

int loader_add_builtin(struct loader *loader, const struct tw_plugin *descriptor,
                       struct error *error)
{
    struct loaded_plugin *plugin = calloc(1, sizeof(*plugin));

    if (!plugin)
        return error_no_memory(error);
    return keep(loader, plugin,
                descriptor_copy(&plugin->descriptor, descriptor, "a built-in plugin", error));
}

static int load(struct loader *loader, const char *path, bool trusted, uint32_t role,
                const char *name, struct error *error)
{
    struct loaded_plugin *plugin = calloc(1, sizeof(*plugin));
    plugin_entry *entry;
    int result;

    if (!plugin)
        return error_no_memory(error);
    result = plugin_file_open(path, trusted, &plugin->library, &entry, error);
    if (!result)
        result = descriptor_read(&plugin->descriptor, entry, role, name, path, error);
    return keep(loader, plugin, result);
}

int loader_find(struct loader *loader, uint32_t role, const char *name,
                const struct tw_plugin **plugin, struct error *error)
{
    int result = scan(loader, error);

    if (result)
        return result;
    if (role < TW_ROLE_BACKEND || role > TW_ROLE_TRANSFORM)
        return error_set(error, -EINVAL, "there is no role number %u", role);
    if (strchr(name, '/'))
        return error_set(error, -EINVAL,
                         "'%s' is a path, but a %s is given by name; --plugin-dir adds a folder",
                         name, role_name(role));
    for (const struct loaded_plugin *each = loader->loaded; each; each = each->next) {
        *plugin = &each->descriptor;
        if ((*plugin)->role == role && strcmp((*plugin)->name, name) == 0)
            return 0;
    }
    for (size_t i = 0; i < loader->folders.count; i++) {
        char path[PATH_MAX];
        struct stat status;

        snprintf(path, sizeof(path), "%s/%s-%s.so", loader->folders.items[i], role_name(role),
                 name);
        if (lstat(path, &status) < 0)
            continue;
        result = load(loader, path, i + 1 == loader->folders.count, role, name, error);
        *plugin = result ? NULL : &loader->loaded->descriptor;
        return result;
    }
    if (!loader_name_missing(loader, role, name, error))
        error_unknown(error, role_name(role), name, (const char *const *)loader->names[role].items);
    return -ENOENT;
}

void loader_finish(struct loader *loader)
{
    while (loader->loaded) {
        struct loaded_plugin *plugin = loader->loaded;

        loader->loaded = plugin->next;
        unload(plugin);
    }
    strings_finish(&loader->folders);
    for (size_t role = 0; role < TW_COUNT_OF(loader->names); role++)
        strings_finish(&loader->names[role]);
}
