/* sink-why: who set this variable, who passed this argument, and what made the command fail? */
#include "why.h"

#include <errno.h>
#include <inttypes.h>

static const struct tw_option options[] = {
    TW_OPTION(STRING, "env", "NAME[=VALUE]", NULL,
              "Name the programs that set, changed or unset this variable."),
    TW_OPTION(STRING, "arg", "TEXT", NULL,
              "Name the programs that first passed an argument with this text."),
    TW_OPTION(INT, "id", "N", NULL, "Explain this exec, and print the command that repeats it."),
    TW_OPTION(BOOL, "whole-env", NULL, NULL,
              "Give that command the whole environment, not only what changed since the start."),
    TW_OPTION(BOOL, "redirect", NULL, NULL, "Give that command the exec's open files too."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static int why_create(struct tw_host *host, void **instance)
{
    const char *variable = tw_host_option_string(host, "env");
    const char *argument = tw_host_option_string(host, "arg");
    bool has_id = tw_host_option(host, "id") != NULL;
    bool needs_fds = !variable && !argument && tw_host_option_int(host, "redirect");

    if ((variable != NULL) + (argument != NULL) + has_id > 1)
        return tw_host_fail_option(host, has_id ? "id" : "arg", "give only one of env, arg and id");
    if (variable && (*variable == '\0' || *variable == '='))
        return tw_host_fail_option(host, "env", "needs a variable's name");
    if (argument && *argument == '\0')
        return tw_host_fail_option(host, "arg", "needs some text to look for");
    if (has_id && tw_host_option_int(host, "id") < 1)
        return tw_host_fail_option(host, "id", "ids start at 1");

    int error = tw_report_create(
        host, sizeof(struct why),
        TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV | (needs_fds ? TW_EXEC_KEEP_FDS : 0), instance);
    if (error < 0)
        return error;

    struct why *why = *instance;
    why->variable = variable;
    why->argument = argument;
    why->id = tw_host_option_int(host, "id");
    return 0;
}

static void release_messages(struct tw_idmap *messages)
{
    const struct tw_message *message;

    for (size_t cursor = 0; (message = tw_idmap_next_ptr(messages, &cursor, NULL));)
        tw_message_unref(message);
    tw_idmap_finish(messages);
}

static void why_destroy(void *instance)
{
    struct why *why = instance;

    release_messages(&why->sources);
    release_messages(&why->execs);
    tw_report_destroy(why);
}

static int keep_message(struct why *why, struct tw_idmap *messages, uint64_t key,
                        const struct tw_message *message)
{
    const struct tw_message *earlier = tw_idmap_get_ptr(messages, key);

    if (tw_idmap_put_ptr(messages, key, message) < 0)
        return tw_host_fail(why->report.host, -ENOMEM, "out of memory");
    tw_message_ref(message);
    tw_message_unref(earlier);
    return 0;
}

/* Drops the message of a process that succeeded, or that of the oldest failure. */
static void settle_process(struct why *why, uint32_t process)
{
    uint32_t dropped = process;

    if (tw_exec_process_failed(&why->report.tree.processes.items[process])) {
        uint32_t *slot = &why->failed[why->failed_count++ % KEPT_FAILURES];

        dropped = *slot;
        *slot = process;
    }
    tw_message_unref(tw_idmap_remove_ptr(&why->execs, dropped));
}

static int why_write(void *instance, const struct tw_message *message)
{
    struct why *why = instance;
    const struct tw_exec_tree *tree = &why->report.tree;
    int error = tw_report_write(why, message);

    if (error < 0 || why->variable || why->argument)
        return error;
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        return keep_message(why, &why->sources, tw_message_source(message), message);
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT) && !why->id)
        settle_process(why, tree->last_ended);
    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
        (why->id && why->id != tw_message_id(message)))
        return 0;
    why->chosen = tree->nodes.count - 1;
    return keep_message(why, &why->execs, tw_exec_tree_node(tree, why->chosen)->process, message);
}

static int why_finish(void *instance)
{
    struct why *why = instance;

    if (why->id && !why->chosen)
        return tw_host_fail(why->report.host, -ENOENT, "no exec has the id %" PRIu64, why->id);
    tw_report_begin(&why->report, "why");
    if (why->variable || why->argument)
        return tw_report_end(&why->report, explain_origins(why));
    return tw_report_end(&why->report, why->id ? explain_chosen(why) : explain_failures(why));
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "why",
        .summary = "Say who set a variable, who passed an argument, or where a failure began.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_REPORT_FILTER,
        .create = why_create,
        .destroy = why_destroy,
        .write = why_write,
        .finish = why_finish,
    };

    return index == 0 ? &plugin : NULL;
}
