#include <tracewire/sdk/exec/redirect.h>

#include <tracewire/names.h>
#include <tracewire/sdk/exec/fd_diff.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

/* Copies are looked for among this many entries, so that a huge table takes linear time. */
#define MAX_SEARCH 64

#define DELETED " (deleted)"

struct tables {
    const struct tw_value *before;
    const struct tw_value *after;
};

static int64_t entry_offset(const struct tw_value *entry)
{
    int64_t offset = 0;

    tw_value_int(tw_value_get(entry, TW_FIELD_OFFSET), &offset);
    return offset;
}

/* The path by which a shell can open the entry's file; NULL if there is none. */
static const char *entry_path(const struct tw_value *entry)
{
    const char *path;
    size_t length;

    if (tw_value_bytes(tw_value_get(entry, TW_FIELD_PATH), &path, &length) != TW_OK)
        return NULL;
    if (length >= strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0)
        return NULL;
    return path[0] == '/' && tw_fd_operator(entry) ? path : NULL;
}

static const struct tw_value *table_find(const struct tw_value *table, int64_t fd)
{
    const struct tw_value *entry = tw_value_first(table);

    for (int i = 0; entry && i < MAX_SEARCH; i++, entry = tw_value_next(entry)) {
        if (tw_fd_number(entry) == fd)
            return entry;
    }
    return NULL;
}

/*
 * The shell's own descriptor that `entry` is a copy of, or -1. Copies are made by rising number, so
 * a lower one serves only if it stays as it is.
 */
static int64_t find_inherited(const struct tables *tables, const struct tw_value *entry)
{
    const struct tw_value *old = tw_value_first(tables->before);

    if (tw_value_state(tw_value_get(entry, TW_FIELD_PATH)) != TW_OK)
        return -1;
    for (int i = 0; old && i < MAX_SEARCH; i++, old = tw_value_next(old)) {
        int64_t fd = tw_fd_number(old);

        if (fd >= 0 && tw_fd_same_file(old, entry) &&
            (fd > tw_fd_number(entry) || tw_fd_same_file(old, table_find(tables->after, fd))))
            return fd;
    }
    return -1;
}

/* A lower descriptor that writes to the same place, as in 2>&1, or -1. */
static int64_t find_twin(const struct tables *tables, const struct tw_value *entry)
{
    const struct tw_value *other = tw_value_first(tables->after);

    for (int i = 0; other != entry && i < MAX_SEARCH; i++, other = tw_value_next(other)) {
        if (tw_fd_number(other) >= 0 && tw_fd_same_file(other, entry) &&
            entry_offset(other) == entry_offset(entry))
            return tw_fd_number(other);
    }
    return -1;
}

static void add_operator(struct tw_buffer *out, int64_t fd, const char *symbol)
{
    tw_buffer_add_char(out, ' ');
    if (fd != (symbol[0] == '<' ? 0 : 1))
        tw_buffer_add_int(out, fd);
    tw_buffer_add_string(out, symbol);
}

static void add_copy(struct tw_buffer *out, int64_t fd, int64_t original)
{
    add_operator(out, fd, fd == 0 ? "<&" : ">&");
    if (original < 0)
        tw_buffer_add_char(out, '-');
    else
        tw_buffer_add_int(out, original);
}

static void add_open(struct tw_buffer *out, struct tw_buffer *omitted, const struct tables *tables,
                     const struct tw_fd_change *change)
{
    const char *path = entry_path(change->after);
    const char *symbol = tw_fd_operator(change->after);
    int64_t twin;

    if (!path) {
        tw_buffer_add_string(omitted, ", fd ");
        tw_buffer_add_int(omitted, change->fd);
        tw_buffer_add_char(omitted, ' ');
        tw_describe_value(omitted, tw_value_get(change->after, TW_FIELD_PATH));
    } else if (strcmp(symbol, "<") != 0 && (twin = find_twin(tables, change->after)) >= 0) {
        add_copy(out, change->fd, twin);
    } else {
        /* The program did not start with an empty file, so don't empty it. */
        if (strcmp(symbol, ">") == 0 && entry_offset(change->after) > 0)
            symbol = ">>";
        add_operator(out, change->fd, symbol);
        tw_text_quote(out, path, strlen(path));
    }
}

void tw_redirect_fds(struct tw_buffer *out, struct tw_buffer *omitted,
                     const struct tw_value *before, const struct tw_value *after, int64_t last_fd)
{
    const struct tables tables = {before, after};
    const struct tw_fd_diff start = tw_fd_diff_start(before, after);
    struct tw_fd_change change;

    if (!start.after_is_whole)
        tw_buffer_add_string(omitted, ", descriptors that are not known");

    /* Copies come first, while the shell's descriptors are still in place. */
    for (struct tw_fd_diff diff = start; tw_fd_diff_next(&diff, &change) && change.fd <= last_fd;) {
        int64_t original = find_inherited(&tables, change.after);

        if (original >= 0)
            add_copy(out, change.fd, original);
    }
    for (struct tw_fd_diff diff = start; tw_fd_diff_next(&diff, &change) && change.fd <= last_fd;) {
        if (!change.after)
            add_copy(out, change.fd, -1);
        else if (find_inherited(&tables, change.after) < 0)
            add_open(out, omitted, &tables, &change);
    }
}
