/* sink-why: why did it fail, why was this file used or rebuilt, and who set this variable? */
#include "why.h"

#include <errno.h>
#include <inttypes.h>

static const struct tw_option options[] = {
    TW_OPTION(STRING, "env", "NAME[=VALUE]", NULL,
              "Name the programs that set, changed or unset this variable."),
    TW_OPTION(STRING, "arg", "TEXT", NULL,
              "Name the programs that first passed an argument with this text."),
    TW_OPTION(
        STRING, "file", "PATH", NULL,
        "Say who wrote and who read this path, base name or glob, and where they looked first."),
    TW_OPTION(STRING, "rebuilt", "PATH", NULL,
              "Say why the build tool made this file again, back to the first cause."),
    TW_OPTION(INT, "id", "N", NULL, "Explain this exec, and print the command that repeats it."),
    TW_OPTION(BOOL, "whole-env", NULL, NULL,
              "Give that command the whole environment, not only what changed since the start."),
    TW_OPTION(BOOL, "redirect", NULL, NULL,
              "Give that command all the exec's open files, not only its standard streams."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static int check_options(struct tw_host *host)
{
    static const char *const questions[] = {"env", "arg", "file", "rebuilt", "id"};
    const char *variable = tw_host_option_string(host, "env");
    int asked = 0;

    if (variable && (*variable == '\0' || *variable == '='))
        return tw_host_fail_option(host, "env", "needs a variable's name");
    if (tw_host_option(host, "id") && tw_host_option_int(host, "id") < 1)
        return tw_host_fail_option(host, "id", "ids start at 1");
    for (size_t i = 0; i < TW_COUNT_OF(questions); i++) {
        const char *text = tw_host_option_string(host, questions[i]);

        if (tw_host_option(host, questions[i]) && asked++ > 0)
            return tw_host_fail_option(host, questions[i],
                                       "give only one of env, arg, file, rebuilt and id");
        if (text && *text == '\0')
            return tw_host_fail_option(host, questions[i], "needs some text to look for");
    }
    return 0;
}

static int why_create(struct tw_host *host, void **instance)
{
    bool of_origins = tw_host_option(host, "env") || tw_host_option(host, "arg");
    bool of_files = tw_host_option(host, "file") || tw_host_option(host, "rebuilt");
    unsigned keep = tw_host_option(host, "file") ? 0 : TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV;
    int error = check_options(host);

    if (error == 0)
        error = tw_report_create(host, sizeof(struct why),
                                 of_origins || of_files ? keep : keep | TW_EXEC_KEEP_FDS, instance);
    if (error < 0)
        return error;

    struct why *why = *instance;
    /* The command that repeats an exec takes its descriptors from the event, not from the tree. */
    why->files.report.tree.keep = keep;
    why->variable = tw_host_option_string(host, "env");
    why->argument = tw_host_option_string(host, "arg");
    why->file = tw_host_option_string(host, "file");
    why->rebuilt = tw_host_option_string(host, "rebuilt");
    why->id = tw_host_option_int(host, "id");
    if (of_origins)
        return 0;
    if (of_files)
        return tw_file_report_need(&why->files, why->rebuilt ? TW_OP_PROBE : TW_EVENT_FILE);
    if ((error = tw_file_report_need(&why->files, TW_EVENT_STDERR)) < 0 ||
        (error = tw_file_report_need(&why->files, TW_EVENT_STDOUT)) < 0)
        return error;
    return tw_file_report_need(&why->files, TW_EVENT_FILE);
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
    builds_finish(&why->builds);
    tw_steps_finish(&why->steps);
    tw_evidence_finish(&why->evidence);
    tw_file_report_destroy(why);
}

static int keep_message(struct why *why, struct tw_idmap *messages, uint64_t key,
                        const struct tw_message *message)
{
    const struct tw_message *earlier = tw_idmap_get_ptr(messages, key);

    if (tw_idmap_put_ptr(messages, key, (void *)message) < 0)
        return tw_host_fail(why->files.report.host, -ENOMEM, "out of memory");
    tw_message_ref(message);
    tw_message_unref(earlier);
    return 0;
}

/* Drops the exec event of a process that succeeded, or that of the oldest failure. */
static void settle_process(struct why *why, uint32_t process)
{
    const struct tw_exec_process *ended = &why->files.report.tree.processes.items[process];
    uint32_t dropped = process;

    if (tw_exec_process_failed(ended)) {
        uint32_t *slot = &why->failed[why->failed_count++ % KEPT_FAILURES];

        dropped = *slot;
        *slot = process;
    }
    tw_message_unref(tw_idmap_remove_ptr(&why->execs, dropped));
}

static int why_write(void *instance, const struct tw_message *message)
{
    struct why *why = instance;
    struct tw_exec_tree *tree = &why->files.report.tree;
    bool of_origins = why->variable || why->argument;
    int error = (of_origins ? tw_report_write : tw_file_report_write)(why, message);

    if (error < 0 || of_origins || why->file || why->rebuilt)
        return error;
    if (tw_evidence_add(&why->evidence, tree, message) < 0)
        return tw_report_out_of_memory(&why->files.report);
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
    const struct tw_exec_tree *tree = &why->files.report.tree;

    if (why->id && !why->chosen)
        return tw_host_fail(why->files.report.host, -ENOENT, "no exec has the id %" PRIu64,
                            why->id);
    if (why->file || why->rebuilt) {
        tw_file_report_begin(&why->files, "why");
    } else {
        /* A hole in the file events can only hide a remark, and not the answer. */
        tw_report_begin(&why->files.report, "why");
        why->files.places = tw_places_of(tree, tree->sources.count ? tree->sources.items : NULL);
        why->files.has_files = why->files.accesses.list.count > 0;
    }
    if ((why->file || why->rebuilt) && !why->files.has_files)
        return tw_file_report_require(&why->files);

    int error = why->variable || why->argument ? explain_origins(why)
                : why->file                    ? explain_file(why)
                : why->rebuilt                 ? explain_rebuilt(why)
                : why->id                      ? explain_chosen(why)
                                               : explain_failures(why);
    return tw_report_end(&why->files.report, error);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "why",
        .summary = "Say why a run failed, why a file was used or rebuilt, or who set a variable.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER "," TW_EVIDENCE_FILTER,
        .create = why_create,
        .destroy = why_destroy,
        .write = why_write,
        .finish = why_finish,
    };

    return index == 0 ? &plugin : NULL;
}
