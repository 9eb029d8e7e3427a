#include "model/breakpoints.h"

#include <tracewire/names.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const stop_names[] = {"sysenter", "sysexit", NULL};
static const char *const test_names[] = {"in-filename", "exact-filename", "argv-regex", NULL};

const char *breakpoint_stop_name(enum breakpoint_stop stop)
{
    return stop_names[stop];
}

/* Steps over one of the names and its colon. Returns its index, or -1. */
static int take_name(const char **text, const char *const *names)
{
    for (int i = 0; names[i]; i++) {
        size_t length = strlen(names[i]);
        if (strncmp(*text, names[i], length) == 0 && (*text)[length] == ':') {
            *text += length + 1;
            return i;
        }
    }
    return -1;
}

static int refuse(char *error, const char *why)
{
    snprintf(error, BREAKPOINT_ERROR_SIZE, "%s", why);
    return -EINVAL;
}

static int breakpoint_parse(struct breakpoint *breakpoint, char *error)
{
    const char *text = breakpoint->spec;
    int stop = take_name(&text, stop_names);
    if (stop < 0)
        return refuse(error, "a breakpoint starts with sysenter: or sysexit:, as in "
                             "sysexit:in-filename:/cc1");
    int test = take_name(&text, test_names);
    if (test < 0)
        return refuse(error, "a breakpoint's second part is in-filename:, exact-filename: or "
                             "argv-regex:");
    if (!*text)
        return refuse(error, "the breakpoint's pattern is empty");
    breakpoint->stop = stop;
    breakpoint->test = test;
    breakpoint->pattern = text;
    if (test != TEST_ARGV_REGEX)
        return 0;

    struct tw_syntax_error syntax;
    breakpoint->regex = tw_pattern_create(text, 0, &syntax);
    return breakpoint->regex ? 0 : refuse(error, syntax.message);
}

/* The link that points at the breakpoint with that number, or else the list's last. */
static struct breakpoint **link_to(struct breakpoints *set, int64_t number)
{
    struct breakpoint **link = &set->first;
    while (*link && (*link)->number != number)
        link = &(*link)->next;
    return link;
}

static void unlink_at(struct breakpoint **link)
{
    struct breakpoint *breakpoint = *link;
    *link = breakpoint->next;
    tw_pattern_destroy(breakpoint->regex);
    free(breakpoint);
}

void breakpoints_finish(struct breakpoints *set)
{
    while (set->first)
        unlink_at(&set->first);
}

struct breakpoint *breakpoints_set(struct breakpoints *set, int64_t number, const char *spec,
                                   char error[BREAKPOINT_ERROR_SIZE])
{
    size_t size = strlen(spec) + 1;
    struct breakpoint *breakpoint = calloc(1, sizeof *breakpoint + size);
    if (!breakpoint) {
        refuse(error, "out of memory");
        return NULL;
    }
    memcpy(breakpoint->spec, spec, size);
    if (breakpoint_parse(breakpoint, error) < 0) {
        free(breakpoint);
        return NULL;
    }
    struct breakpoint **link = link_to(set, number);
    if (*link)
        unlink_at(link);
    breakpoint->number = number ? number : ++set->last_number;
    breakpoint->enabled = true;
    breakpoint->next = *link;
    *link = breakpoint;
    return breakpoint;
}

struct breakpoint *breakpoints_find(struct breakpoints *set, int64_t number)
{
    return *link_to(set, number);
}

int breakpoints_remove(struct breakpoints *set, int64_t number)
{
    struct breakpoint **link = link_to(set, number);
    if (!*link)
        return -ENOENT;
    unlink_at(link);
    return 0;
}

/* The arguments with a space between them; NULL if they could not be read. */
static char *join_arguments(const struct tw_value *argv)
{
    char *line = NULL;
    size_t length;
    FILE *stream = tw_value_type(argv) == TW_TYPE_LIST ? open_memstream(&line, &length) : NULL;
    if (!stream)
        return NULL;
    for (const struct tw_value *item = tw_value_first(argv); item; item = tw_value_next(item)) {
        const char *text = "";
        tw_value_bytes(item, &text, NULL);
        fprintf(stream, "%s%s", text, tw_value_next(item) ? " " : "");
    }
    fclose(stream);
    return line;
}

static bool breakpoint_matches(const struct breakpoint *breakpoint, const struct tw_message *exec)
{
    if (breakpoint->test == TEST_ARGV_REGEX) {
        char *line = join_arguments(tw_message_get(exec, TW_FIELD_ARGV));
        bool matches = line && tw_pattern_find(breakpoint->regex, line, strlen(line), NULL) > 0;
        free(line);
        return matches;
    }
    const char *filename;
    if (tw_value_bytes(tw_message_get(exec, TW_FIELD_FILENAME), &filename, NULL) != TW_OK)
        return false;
    if (breakpoint->test == TEST_EXACT_FILENAME)
        return strcmp(filename, breakpoint->pattern) == 0;
    return strstr(filename, breakpoint->pattern) != NULL;
}

const struct breakpoint *breakpoints_match(const struct breakpoints *set, enum breakpoint_stop stop,
                                           const struct tw_message *exec)
{
    for (const struct breakpoint *each = set->first; each; each = each->next)
        if (each->enabled && each->stop == stop && breakpoint_matches(each, exec))
            return each;
    return NULL;
}
