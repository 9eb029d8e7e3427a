/* The command that repeats an exec, and the files that it would no longer find. */
#include "why.h"

#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/text/text.h>

#include <unistd.h>

#define MAX_NAMED 5

struct check {
    struct why *why;
    const struct tw_exec_tree *tree;
    uint32_t node;
    struct tw_intern removed; /* the paths that a later rm or mv named */
    struct tw_intern gone;
    struct tw_buffer path;
    int error;
};

static const char *resolve(struct check *check, uint32_t node, const char *path)
{
    tw_buffer_clear(&check->path);
    tw_place_add_absolute(&check->path,
                          tw_exec_tree_text(check->tree, tw_exec_tree_node(check->tree, node)->cwd),
                          path);
    return tw_buffer_string(&check->path);
}

static void add_path(struct check *check, struct tw_intern *paths, const char *path)
{
    if (!tw_intern_add(paths, path, strlen(path)))
        check->error = -ENOMEM;
}

static bool is_gone(const char *path)
{
    return access(path, F_OK) < 0 && errno == ENOENT;
}

/* File events say exactly what it and its children read that others made and removed. */
static void check_accesses(struct check *check)
{
    const struct tw_accesses *accesses = &check->why->files.accesses;
    bool *is_below = calloc(check->tree->nodes.count, sizeof(*is_below));

    if (!is_below) {
        check->error = -ENOMEM;
        return;
    }
    for (uint32_t i = check->node; i < check->tree->nodes.count; i++)
        is_below[i] = i == check->node || is_below[tw_exec_tree_node(check->tree, i)->parent];
    for (uint32_t i = 1; i < accesses->list.count; i++) {
        const struct tw_access *access = &accesses->list.items[i];
        const struct tw_file *file = &accesses->files.items[access->file];

        if (is_below[access->node] && tw_access_consumes(access) && file->is_gone &&
            !is_below[tw_accesses_writer(accesses, access->version)->node])
            add_path(check, &check->gone, tw_exec_tree_text(check->tree, file->path));
    }
    free(is_below);
}

static void find_removed(struct check *check)
{
    for (uint32_t i = check->node + 1; i < check->tree->nodes.count; i++) {
        const struct tw_exec_node *node = tw_exec_tree_node(check->tree, i);
        struct tw_exec_list args = tw_exec_tree_list(check->tree, node->args);

        if (!tw_word_is_in(tw_exec_tree_text(check->tree, node->program), "rm mv unlink"))
            continue;
        for (uint32_t k = 1; k < args.count; k++) {
            const char *arg = tw_exec_tree_text(check->tree, args.items[k]);

            if (*arg != '-')
                add_path(check, &check->removed, resolve(check, i, arg));
        }
    }
}

static bool was_removed(const struct check *check, const char *path)
{
    for (const char *end = path + strlen(path); end; end = memrchr(path, '/', end - path)) {
        if (tw_intern_find(&check->removed, path, end - path))
            return true;
    }
    return false;
}

/* An argument that names no file may never have named one, so it must also look temporary. */
static void check_word(struct check *check, const char *word)
{
    const char *value = strchr(word, '=');

    word = value ? value + 1 : word + (*word == '@');
    if (!*word || *word == '-')
        return;

    const char *path = resolve(check, check->node, word);
    if (is_gone(path) &&
        (was_removed(check, path) ||
         (*word == '/' && tw_place_of(&check->why->files.places, path) == TW_PLACE_TEMP)))
        add_path(check, &check->gone, path);
}

static void check_arguments(struct check *check, const struct tw_message *message)
{
    const struct tw_exec_node *node = tw_exec_tree_node(check->tree, check->node);
    struct tw_exec_list args = tw_exec_tree_list(check->tree, node->argv);
    const struct tw_value *input = tw_value_first(tw_message_get(message, TW_FIELD_FDS));
    const char *path = "";
    int64_t fd = -1;

    find_removed(check);
    check_word(check, tw_exec_tree_text(check->tree, node->filename));
    for (uint32_t i = 1; i < args.count; i++) {
        if (strcmp(tw_exec_tree_text(check->tree, args.items[i - 1]), "-o") != 0)
            check_word(check, tw_exec_tree_text(check->tree, args.items[i]));
    }
    tw_value_int(tw_value_get(input, TW_FIELD_FD), &fd);
    tw_value_bytes(tw_value_get(input, TW_FIELD_PATH), &path, NULL);
    if (fd == STDIN_FILENO && *path == '/' && is_gone(path))
        add_path(check, &check->gone, path);
}

static void find_gone(struct check *check, const struct tw_message *message)
{
    const char *cwd =
        tw_exec_tree_text(check->tree, tw_exec_tree_node(check->tree, check->node)->cwd);
    const char *start = check->why->files.places.project;
    /* On another machine everything would be gone. */
    bool is_here = *start && !is_gone(start);

    if (is_here && *cwd && is_gone(cwd))
        add_path(check, &check->gone, cwd);
    else if (check->why->files.has_files)
        check_accesses(check);
    else if (is_here)
        check_arguments(check, message);
}

static void print_command(struct tw_report *report, uint32_t node, struct tw_buffer *command,
                          const struct tw_intern *gone)
{
    for (uint32_t i = 1; i <= gone->count && i <= MAX_NAMED; i++) {
        const char *path = tw_intern_get(gone, i, NULL);

        tw_buffer_add_string(command, i == 1 ? " # needs what is gone: " : " ");
        tw_text_quote(command, path, strlen(path));
    }
    tw_buffer_add_string(command, gone->count > MAX_NAMED ? " ..." : "");
    if (!report->json) {
        tw_report_say(report, TW_STYLE_PLAIN, "\nTo repeat ");
        tw_report_exec(report, node);
        tw_buffer_add_string(&report->out, ":\n");
        tw_report_block(report);
        tw_buffer_printf(&report->out, "  %s\n", tw_buffer_string(command));
        tw_report_close(report);
        return;
    }
    tw_json_write_bytes(&report->out, "repeat", tw_buffer_string(command), command->length);
    tw_json_write_open(&report->out, "repeat_lacks", '[');
    for (uint32_t i = 1; i <= gone->count; i++)
        tw_json_write_string(&report->out, NULL, tw_intern_get(gone, i, NULL));
    tw_json_write_close(&report->out, ']');
}

int repeat_print(struct why *why, uint32_t node)
{
    struct tw_report *report = &why->files.report;
    const struct tw_exec_node *exec = tw_exec_tree_node(&report->tree, node);
    const struct tw_message *message = tw_idmap_get_ptr(&why->execs, exec->process);
    unsigned flags =
        (tw_host_option_int(report->host, "whole-env") ? TW_REPRODUCE_WHOLE_ENV : 0) |
        (tw_host_option_int(report->host, "redirect") ? TW_REPRODUCE_FDS : TW_REPRODUCE_STDIO);
    struct check check = {.why = why, .tree = &report->tree, .node = node};
    struct tw_buffer command = {0};

    if (!message || tw_message_id(message) != exec->id)
        return 0;
    tw_reproduce_exec(&command, message,
                      tw_idmap_get_ptr(&why->sources, tw_message_source(message)), flags);
    find_gone(&check, message);
    print_command(report, node, &command, &check.gone);

    int error = command.failed || check.path.failed ? -ENOMEM : check.error;
    tw_buffer_finish(&command);
    tw_buffer_finish(&check.path);
    tw_intern_finish(&check.removed);
    tw_intern_finish(&check.gone);
    return error;
}
