#include "format/format_set.h"

#include "base/file.h"

#include <tracewire/sdk/base/hash.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t name_hash(struct span name)
{
    return tw_hash_bytes(name.at, span_length(name));
}

void format_set_finish(struct format_set *set)
{
    for (size_t i = 0; i < set->all.count; i++)
        format_destroy(set->all.items[i]);
    TW_ARRAY_FINISH(&set->all);
    tw_idmap_finish(&set->by_id);
    tw_idmap_finish(&set->by_name);
}

/* The formats whose names have one hash lie under that key and the keys after it. */
static int set_index(struct format_set *set, struct event_format *format)
{
    uint64_t key = name_hash(span_of_string(format->name));

    while (tw_idmap_get(&set->by_name, key))
        key++;
    if (format->id >= 0 && !format_set_find_id(set, format->id) &&
        tw_idmap_put_ptr(&set->by_id, format->id, format) < 0)
        return -ENOMEM;
    return tw_idmap_put_ptr(&set->by_name, key, format);
}

int format_set_add(struct format_set *set, const char *system, const char *text, size_t length,
                   const char **problem)
{
    struct event_format *format;
    int result = format_parse(system, text, length, &format, problem);

    if (result != 0)
        return result;
    format->index = set->all.count;
    if (TW_ARRAY_ADD(&set->all, format) == 0)
        return set_index(set, format);
    format_destroy(format);
    return -ENOMEM;
}

const struct event_format *format_set_find_id(const struct format_set *set, uint32_t id)
{
    return tw_idmap_get_ptr(&set->by_id, id);
}

const struct event_format *format_set_find(const struct format_set *set, struct span name,
                                           const struct event_format *after)
{
    const struct event_format *format;

    for (uint64_t key = name_hash(name); (format = tw_idmap_get_ptr(&set->by_name, key)); key++) {
        if ((!after || format->index > after->index) && span_is(name, format->name))
            break;
    }
    return format;
}

struct loader {
    struct format_set *set;
    struct tw_host *host;
    int events_fd;
    const char *path;
    struct tw_buffer text;
};

static int loader_add_event(struct loader *loader, const char *system, const char *event)
{
    char file[2 * NAME_MAX + sizeof("//format")];
    const char *problem = NULL;

    snprintf(file, sizeof(file), "%s/%s/format", system, event);
    tw_buffer_clear(&loader->text);
    int result = file_read(loader->events_fd, file, FORMAT_MAX_BYTES, &loader->text);

    if (result == -ENOTDIR || result == -ENOENT) /* "enable", "filter" */
        return 0;
    if (result < 0) {
        problem = result == -EFBIG ? FORMAT_TOO_LARGE : file_strerror(result);
    } else {
        result =
            format_set_add(loader->set, system, loader->text.data, loader->text.length, &problem);
        if (result != -EINVAL)
            return result;
    }
    tw_source_notice(loader->host, TW_EVENT_WARNING, 0, "%s/%s is refused: %s", loader->path, file,
                     problem);
    return 0;
}

static int entry_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int entry_compare(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* Adds a system's events or, with none named, every system; sorted, so that runs agree. */
static int loader_add_folder(struct loader *loader, const char *system)
{
    struct dirent **entries;
    int count =
        scandirat(loader->events_fd, system ? system : ".", &entries, entry_visible, entry_compare);
    int result = 0;

    if (count < 0) {
        if (!system || errno == ENOMEM)
            return -errno;
        if (errno != ENOTDIR)
            tw_source_notice(loader->host, TW_EVENT_WARNING, 0, "cannot list %s/%s: %s",
                             loader->path, system, strerror(errno));
        return 0;
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (result == 0)
            result =
                system ? loader_add_event(loader, system, name) : loader_add_folder(loader, name);
        free(entries[i]);
    }
    free(entries);
    return result;
}

int format_set_load(struct format_set *set, struct tw_host *host, int dir_fd, const char *path)
{
    struct loader loader = {.set = set, .host = host, .path = path};
    int result;

    loader.events_fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (loader.events_fd < 0)
        return -errno;
    result = loader_add_folder(&loader, NULL);
    tw_buffer_finish(&loader.text);
    close(loader.events_fd);
    return result;
}
