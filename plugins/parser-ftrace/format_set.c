#include "format_set.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tracewire/sdk/base/hash.h>

static size_t name_hash(struct span name)
{
    return (size_t)tw_hash_bytes(name.at, span_length(name));
}

static size_t set_mask(const struct format_set *set)
{
    return 2 * set->capacity - 1;
}

static void table_insert(uint32_t *table, size_t mask, size_t slot, size_t index)
{
    while (table[slot & mask])
        slot++;
    table[slot & mask] = (uint32_t)index + 1;
}

static void set_index(struct format_set *set, const struct event_format *format)
{
    table_insert(set->by_name, set_mask(set), name_hash(span_of_string(format->name)),
                 format->index);
    if (format->id >= 0 && !format_set_find_id(set, (uint32_t)format->id))
        table_insert(set->by_id, set_mask(set), (size_t)format->id, format->index);
}

static int set_grow(struct format_set *set)
{
    size_t capacity = set->capacity ? 2 * set->capacity : 64;
    struct event_format **formats = realloc(set->formats, capacity * sizeof(struct event_format *));
    uint32_t *tables;

    if (!formats)
        return -ENOMEM;
    set->formats = formats;
    tables = calloc(4 * capacity, sizeof(*tables));
    if (!tables)
        return -ENOMEM;
    free(set->by_id);
    set->by_id = tables;
    set->by_name = tables + 2 * capacity;
    set->capacity = capacity;
    for (size_t i = 0; i < set->count; i++)
        set_index(set, formats[i]);
    return 0;
}

void format_set_finish(struct format_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        format_destroy(set->formats[i]);
    free(set->formats);
    free(set->by_id);
    *set = (struct format_set){0};
}

int format_set_add(struct format_set *set, const char *system, const char *text, size_t length,
                   const char **problem)
{
    struct event_format *format;
    int result = set->count < set->capacity ? 0 : set_grow(set);

    if (result == 0)
        result = format_parse(system, text, length, &format, problem);
    if (result != 0)
        return result;
    format->index = set->count;
    set->formats[set->count++] = format;
    set_index(set, format);
    return 0;
}

const struct event_format *format_set_find_id(const struct format_set *set, uint32_t id)
{
    for (size_t slot = id; set->by_id && set->by_id[slot & set_mask(set)]; slot++) {
        const struct event_format *format = set->formats[set->by_id[slot & set_mask(set)] - 1];

        if ((uint32_t)format->id == id)
            return format;
    }
    return NULL;
}

const struct event_format *format_set_find(const struct format_set *set, struct span name,
                                           const struct event_format *after)
{
    if (set->count == 0)
        return NULL;
    for (size_t slot = name_hash(name); set->by_name[slot & set_mask(set)]; slot++) {
        const struct event_format *format = set->formats[set->by_name[slot & set_mask(set)] - 1];

        if ((!after || format->index > after->index) && span_is(name, format->name))
            return format;
    }
    return NULL;
}

struct loader {
    struct format_set *set;
    struct tw_host *host;
    int events_fd;
    const char *path;
    char *text; /* room for one byte over the limit, by which a larger file shows */
};

/* Reads to the end, since tracefs reports every size as 0. Returns the length or an errno. */
static ssize_t loader_read(struct loader *loader, const char *file)
{
    int fd = openat(loader->events_fd, file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = 0;

    if (fd < 0)
        return -errno;
    while (length >= 0 && (size_t)length <= FORMAT_MAX_BYTES) {
        ssize_t got = read(fd, loader->text + length, FORMAT_MAX_BYTES + 1 - (size_t)length);

        if (got == 0)
            break;
        if (got > 0)
            length += got;
        else if (errno != EINTR)
            length = -errno;
    }
    close(fd);
    return length;
}

static int loader_add_event(struct loader *loader, const char *system, const char *event)
{
    char file[2 * NAME_MAX + sizeof("//format")];
    const char *problem = NULL;
    ssize_t length;
    int result;

    snprintf(file, sizeof(file), "%s/%s/format", system, event);
    length = loader_read(loader, file);
    if (length == -ENOTDIR || length == -ENOENT) /* "enable", "filter" */
        return 0;
    if (length < 0) {
        problem = strerror((int)-length);
    } else {
        result = format_set_add(loader->set, system, loader->text, (size_t)length, &problem);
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
    loader.text = malloc(FORMAT_MAX_BYTES + 1);
    result = loader.text ? loader_add_folder(&loader, NULL) : -ENOMEM;
    free(loader.text);
    close(loader.events_fd);
    return result;
}
