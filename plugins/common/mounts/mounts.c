#include "mounts/mounts.h"

#include <tracewire/sdk/graph/places.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

void mounts_finish(struct mounts *mounts)
{
    for (uint32_t i = 0; i < mounts->list.count; i++) {
        free(mounts->list.items[i].source);
        free(mounts->list.items[i].point);
    }
    TW_ARRAY_FINISH(&mounts->list);
}

int mounts_add(struct mounts *mounts, struct mount_entry entry, const char *source,
               const char *point)
{
    entry.source = source ? strdup(source) : NULL;
    entry.point = point ? strdup(point) : NULL;
    if (entry.source && entry.point && TW_ARRAY_ADD(&mounts->list, entry) == 0)
        return 0;
    free(entry.source);
    free(entry.point);
    return -ENOMEM;
}

/* Takes the next word of a line, in which the kernel writes a blank or a backslash in octal. */
static const char *take_word(char **line)
{
    char *word = *line ? strsep(line, " ") : *line, *out = word;

    for (const char *in = word; in && *in; out++) {
        bool is_escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;

        *out = (char)(is_escape ? (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0') : *in);
        in += is_escape ? 4 : 1;
    }
    if (out)
        *out = '\0';
    return word;
}

static const char *join(struct tw_buffer *out, const char *folder, const char *rest)
{
    rest += *rest == '/';
    tw_buffer_clear(out);
    tw_buffer_printf(out, "%s%s%s", folder, *rest && strcmp(folder, "/") != 0 ? "/" : "", rest);
    return out->failed ? NULL : tw_buffer_string(out);
}

static int add_line(struct mounts *mounts, char *line, const char *root, struct tw_buffer *scratch)
{
    struct mount_entry entry;
    const char *source, *point;
    unsigned long major;

    entry.id = (int)strtol(line, &line, 10);
    entry.parent_id = (int)strtol(line, &line, 10);
    major = strtoul(line, &line, 10);
    entry.device = makedev(major, strtoul(line + (*line == ':'), &line, 10));
    take_word(&line);
    source = take_word(&line);
    point = take_word(&line);
    return mounts_add(mounts, entry, source, point && root ? join(scratch, root, point) : point);
}

void mounts_read(struct mounts *mounts, int folder, const char *name, const char *root)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC), error = 0;
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    struct tw_buffer scratch = {0};
    char *line = NULL;
    size_t size = 0;

    mounts_finish(mounts);
    while (file && !error && getline(&line, &size, file) > 0)
        error = add_line(mounts, line, root, &scratch);
    if (file && (error || ferror(file)))
        mounts_finish(mounts);
    if (file)
        fclose(file);
    else if (fd >= 0)
        close(fd);
    free(line);
    tw_buffer_finish(&scratch);
}

/* Follows the path from mount to mount, since a later one can cover a deeper one. */
static const struct mount_entry *mount_at(const struct mounts *mounts, const char *path)
{
    const struct mount_entry *found = NULL;

    for (uint32_t depth = 0; depth < mounts->list.count; depth++) {
        const struct mount_entry *next = NULL;

        for (uint32_t i = 0; i < mounts->list.count; i++) {
            const struct mount_entry *each = &mounts->list.items[i];

            if ((!found || (each->parent_id == found->id && each != found)) &&
                tw_place_below(each->point, path) &&
                (!next || strlen(each->point) < strlen(next->point)))
                next = each;
        }
        if (!next)
            break;
        found = next;
    }
    return found;
}

static const struct mount_entry *mount_with_id(const struct mounts *mounts, int id,
                                               const char *path)
{
    for (uint32_t i = 0; i < mounts->list.count; i++) {
        if (mounts->list.items[i].id == id && tw_place_below(mounts->list.items[i].point, path))
            return &mounts->list.items[i];
    }
    return NULL;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;

    while (a[length] && a[length] == b[length])
        length++;
    return length + (a[length] == b[length]);
}

/* Of several names for the file, the one most like their own is best. */
const char *mounts_translate(const struct mounts *theirs, const struct mounts *ours,
                             const char *path, int mount_id, struct tw_buffer *out)
{
    const struct mount_entry *from = mount_id ? mount_with_id(theirs, mount_id, path)
                                              : mount_at(theirs, path),
                             *best = NULL;
    struct tw_buffer buffer = {0};
    const char *inner =
        from ? join(&buffer, from->source, tw_place_below(from->point, path)) : NULL;
    size_t best_length = 0;

    for (uint32_t i = 0; inner && i < ours->list.count; i++) {
        const struct mount_entry *each = &ours->list.items[i];
        const char *rest =
            each->device == from->device ? tw_place_below(each->source, inner) : NULL;
        const char *name = rest ? join(out, each->point, rest) : NULL;

        if (name && common_length(name, path) > best_length && mount_at(ours, name) == each) {
            best = each;
            best_length = common_length(name, path);
        }
    }
    path = best ? join(out, best->point, tw_place_below(best->source, inner)) : NULL;
    tw_buffer_finish(&buffer);
    return path;
}
