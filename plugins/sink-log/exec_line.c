#include "exec_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/env_diff.h>
#include <tracewire/sdk/exec/fd_diff.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

#include <fcntl.h>
#include <limits.h>

/* A list such as " env [+A=1 -B]", which appears with its first item. */
struct group {
    struct line *line;
    const char *label;
    bool is_open;
};

static void add_label(struct line *line, const char *label)
{
    tw_buffer_add_char(&line->text, ' ');
    line_add(line, STYLE_FAINT, label);
    tw_buffer_add_char(&line->text, ' ');
}

static void group_next(struct group *group)
{
    if (group->is_open) {
        tw_buffer_add_char(&group->line->text, ' ');
        return;
    }
    group->is_open = true;
    add_label(group->line, group->label);
    line_add(group->line, STYLE_FAINT, "[");
}

/* Ends it with what the list could not show. */
static void group_close(struct group *group, const struct tw_value *list)
{
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item)) {
        if (tw_value_state(item) == TW_ERROR) {
            group_next(group);
            line_add_state(group->line, item);
        }
    }
    if (tw_value_state(list) != TW_OK) {
        group_next(group);
        line_add_state(group->line, list);
    }
    if (group->is_open)
        line_add(group->line, STYLE_FAINT, "]");
}

static const struct tw_value *whole_list(const struct tw_message *message, const char *key)
{
    const struct tw_value *list = message ? tw_message_get(message, key) : NULL;

    return tw_value_state(list) == TW_OK && tw_value_type(list) == TW_TYPE_LIST ? list : NULL;
}

/* Finds the list to compare with. If there is none, it says so in place of the group's items. */
static bool group_find_baseline(struct group *group, const struct exec_view *view,
                                enum baseline baseline, const struct tw_value **list)
{
    uint64_t id;

    *list = baseline == BASELINE_PARENT ? whole_list(view->parent, group->label) : NULL;
    if (*list || baseline == BASELINE_EMPTY)
        return true;
    *list = whole_list(view->start, group->label);
    if (!*list) {
        group_next(group);
        line_add(group->line, STYLE_DOUBT, "?");
    } else if (baseline == BASELINE_PARENT && tw_message_parent(view->exec, &id) != TW_LINK_NONE) {
        group_next(group);
        line_add(group->line, STYLE_DOUBT, "<since the start>");
    }
    return *list;
}

static void add_variable(struct line *line, const char *style, const char *sign,
                         const struct tw_env_change *change)
{
    const char *entry = change->name;
    size_t length = change->name_length;

    tw_value_bytes(change->after, &entry, &length);
    line_style(line, style);
    tw_buffer_add_string(&line->text, sign);
    tw_text_quote(&line->text, entry, change->name_length);
    line_style(line, STYLE_PLAIN);
    if (length > change->name_length)
        tw_buffer_add_char(&line->text, '=');
    if (length > change->name_length + 1)
        tw_text_quote(&line->text, entry + change->name_length + 1,
                      length - change->name_length - 1);
    if (change->after)
        line_add_state(line, change->after);
}

static void add_whole_env(struct group *group, const struct tw_value *env)
{
    for (const struct tw_value *item = tw_value_first(env); item; item = tw_value_next(item)) {
        struct tw_env_change entry = {.after = item};

        if (tw_value_bytes(item, &entry.name, NULL) < TW_ERROR) {
            entry.name_length = strcspn(entry.name, "=");
            group_next(group);
            add_variable(group->line, STYLE_NAME, "", &entry);
        }
    }
}

static void add_env_changes(struct group *group, const struct tw_value *before,
                            const struct tw_value *after)
{
    struct tw_env_diff diff = {0};

    if (tw_env_diff_compute(&diff, before, after) < 0)
        group->line->text.failed = true;
    for (size_t i = 0; i < diff.count; i++) {
        const struct tw_env_change *change = &diff.changes[i];

        group_next(group);
        if (!change->after)
            add_variable(group->line, STYLE_BAD, "-", change);
        else if (change->before)
            add_variable(group->line, STYLE_CHANGED, "~", change);
        else
            add_variable(group->line, STYLE_GOOD, "+", change);
    }
    tw_env_diff_finish(&diff);
}

static void add_env(struct line *line, const struct exec_view *view, enum baseline baseline)
{
    const struct tw_value *env = tw_message_get(view->exec, TW_FIELD_ENV), *before;
    struct group group = {.line = line, .label = TW_FIELD_ENV};

    if (!env || baseline == BASELINE_HIDDEN)
        return;
    if (baseline == BASELINE_EMPTY)
        add_whole_env(&group, env);
    else if (group_find_baseline(&group, view, baseline, &before))
        add_env_changes(&group, before, env);
    group_close(&group, env);
}

static void add_fd_change(struct line *line, const struct tw_fd_change *change)
{
    const struct tw_value *path = tw_value_get(change->after, TW_FIELD_PATH);
    const char *symbol = tw_fd_operator(change->after);

    line_style(line, !change->after ? STYLE_BAD : change->before ? STYLE_CHANGED : STYLE_GOOD);
    tw_buffer_add_int(&line->text, change->fd);
    tw_buffer_add_string(&line->text, !change->after ? ">&-" : symbol ? symbol : "=");
    line_style(line, STYLE_PLAIN);

    /* The kernel's own names, such as pipe:[123], read better bare. */
    const char *name = "";
    size_t length = 0;

    tw_value_bytes(path, &name, &length);
    if (length > 0 && strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_:[]") == length)
        line_add_text(line, NULL, path);
    else if (change->after)
        line_add_value(line, NULL, path);
}

static void add_fds(struct line *line, const struct exec_view *view, enum baseline baseline)
{
    const struct tw_value *fds = tw_message_get(view->exec, TW_FIELD_FDS), *before;
    struct group group = {.line = line, .label = TW_FIELD_FDS};
    struct tw_fd_change change;

    if (!fds || baseline == BASELINE_HIDDEN)
        return;
    if (group_find_baseline(&group, view, baseline, &before)) {
        for (struct tw_fd_diff diff = tw_fd_diff_start(before, fds);
             tw_fd_diff_next(&diff, &change);) {
            group_next(&group);
            add_fd_change(line, &change);
        }
    }
    group_close(&group, fds);
}

void exec_line_add_interpreters(struct line *line, const struct tw_message *exec)
{
    const struct tw_value *chain = tw_message_get(exec, TW_FIELD_INTERPRETERS);

    for (const struct tw_value *link = tw_value_first(chain); link; link = tw_value_next(link)) {
        const struct tw_value *path = tw_value_get(link, TW_FIELD_PATH);
        const struct tw_value *argument = tw_value_get(link, TW_FIELD_ARG);

        add_label(line, "via");
        line_add_value(line, STYLE_PLACE, path ? path : link);
        if (argument) {
            tw_buffer_add_char(&line->text, ' ');
            line_add_value(line, NULL, argument);
        }
    }
    if (chain && tw_value_state(chain) != TW_OK) {
        add_label(line, "via");
        line_add_state(line, chain);
    }
}

void exec_line_add_words(struct line *line, const struct tw_value *list)
{
    const struct tw_value *first = tw_value_first(list);

    if (!list)
        return;
    tw_buffer_add_char(&line->text, ' ');
    if (tw_value_type(list) != TW_TYPE_LIST) {
        line_add_value(line, NULL, list);
        return;
    }
    line_add(line, STYLE_FAINT, "[");
    for (const struct tw_value *item = first; item; item = tw_value_next(item)) {
        if (item != first)
            tw_buffer_add_char(&line->text, ' ');
        line_add_value(line, NULL, item);
    }
    line_add(line, STYLE_FAINT, "]");
    line_add_state(line, list);
}

bool exec_failed(const struct tw_message *exec)
{
    int64_t result;

    return tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result) == TW_OK && result != 0;
}

void exec_line_add_result(struct line *line, const struct tw_message *exec)
{
    const struct tw_value *value = tw_message_get(exec, TW_FIELD_RESULT);
    int64_t result;

    if (tw_value_int(value, &result) != TW_OK) {
        add_label(line, "result");
        line_add_value(line, NULL, value);
    } else if (result != 0) {
        const char *meaning = result < 0 && result > INT_MIN ? strerrordesc_np((int)-result) : NULL;

        line_style(line, STYLE_BAD);
        tw_buffer_printf(&line->text, " failed: %s", tw_describe_errno(result).text);
        if (meaning)
            tw_buffer_printf(&line->text, " (%s)", meaning);
        line_style(line, STYLE_PLAIN);
    }
}

/* An execveat's filename is relative to a descriptor, so it does not say what ran. */
static void add_descriptor(struct line *line, const struct tw_message *exec)
{
    const struct tw_value *exe = tw_message_get(exec, TW_FIELD_EXE);
    int64_t dirfd;

    if (tw_value_int(tw_message_get(exec, TW_FIELD_DIRFD), &dirfd) != TW_OK || dirfd == AT_FDCWD)
        return;
    add_label(line, "at fd");
    tw_buffer_add_int(&line->text, dirfd);
    if (exe) {
        add_label(line, "is");
        line_add_value(line, STYLE_NAME, exe);
    }
}

void exec_line_add(struct line *line, const struct exec_view *view, const struct exec_style *style)
{
    const struct tw_message *exec = view->exec;
    const struct tw_value *cwd = tw_message_get(exec, TW_FIELD_CWD);

    line_add_value(line, exec_failed(exec) ? STYLE_FAINT : STYLE_NAME,
                   tw_message_get(exec, TW_FIELD_FILENAME));
    add_descriptor(line, exec);
    exec_line_add_words(line, tw_message_get(exec, TW_FIELD_ARGV));
    exec_line_add_result(line, exec);
    if (style->show_interpreters)
        exec_line_add_interpreters(line, exec);
    if (style->show_cwd && cwd) {
        add_label(line, "in");
        line_add_value(line, STYLE_PLACE, cwd);
    }
    add_env(line, view, style->env);
    add_fds(line, view, style->fds);
}
