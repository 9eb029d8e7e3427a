/* sink-stats: how many events are there of each sort, and how is a number distributed? */
#include "print.h"

#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/words.h>

#include <inttypes.h>

#define EXIT_PREFIX "exit."

struct stats {
    struct tw_report report;
    struct groups groups;
    struct tw_intern kinds;
    TW_ARRAY(uint64_t) kind_counts; /* of the events that went into a group */
    bool has_events;                /* whether or not they did */

    /* Only if a path asks about exits. */
    struct tw_builder *builder;
    struct tw_idmap running; /* each process's latest exec that worked, by source and pid */
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "by", "PATH[,PATH]", NULL,
              "Group by these paths, written as in --where; by default, by kind."),
    TW_OPTION(STRING, "value", "PATH", NULL, "Show how this number is distributed in each group."),
    TW_OPTION(BOOL, "histograms", NULL, NULL, "Draw a histogram for each group, however many."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

static void stats_destroy(void *instance)
{
    struct stats *stats = instance;
    const struct tw_message *exec;

    for (size_t cursor = 0; (exec = tw_idmap_next_ptr(&stats->running, &cursor, NULL));)
        tw_message_unref(exec);
    tw_idmap_finish(&stats->running);
    tw_builder_destroy(stats->builder);
    tw_intern_finish(&stats->kinds);
    free(stats->kind_counts.items);
    groups_finish(&stats->groups);
    tw_report_destroy(instance);
}

static int read_column(struct stats *stats, struct column *column, const char *option,
                       const char *text, size_t length)
{
    struct tw_syntax_error error;

    if (!(column->text = strndup(text, length)))
        return tw_report_out_of_memory(&stats->report);
    column->of_exit = tw_word_starts_with(column->text, EXIT_PREFIX);
    column->path = tw_path_create(column->text + column->of_exit * strlen(EXIT_PREFIX), &error);
    if (!column->path)
        return tw_host_fail_option(stats->report.host, option, "'%s' is not a path: %s",
                                   column->text, error.message);
    if (column->of_exit && !stats->builder && !(stats->builder = tw_builder_create()))
        return tw_report_out_of_memory(&stats->report);
    return 0;
}

static int read_keys(struct stats *stats, const char *text)
{
    struct groups *groups = &stats->groups;

    for (;; text++) {
        text += strspn(text, " ");

        size_t length = strcspn(text, ",");
        if (groups->key_count == MAX_KEYS)
            return tw_host_fail_option(stats->report.host, "by", "takes at most %d paths",
                                       MAX_KEYS);

        int error = read_column(stats, &groups->keys[groups->key_count++], "by", text, length);
        text += length;
        if (error < 0 || !*text)
            return error;
    }
}

static bool is_in_field(const struct column *column, const char *field)
{
    return column->text && tw_word_starts_with(column->text, field);
}

static int skip_unused_fields(struct stats *stats)
{
    static const char *const costly[] = {
        TW_FIELD_CGROUP,  TW_FIELD_CRED,  TW_FIELD_CWD,     TW_FIELD_ENV,    TW_FIELD_FDS,
        TW_FIELD_CONTEXT, TW_FIELD_FLAGS, TW_FIELD_MISSING, TW_FIELD_SYSTEM, TW_FIELD_UNKNOWN,
    };
    const struct groups *groups = &stats->groups;

    for (size_t i = 0; i < TW_COUNT_OF(costly); i++) {
        bool used = is_in_field(&groups->value, costly[i]);

        for (uint32_t k = 0; k < groups->key_count; k++)
            used |= is_in_field(&groups->keys[k], costly[i]);
        if (!used && tw_sink_skip_field(stats->report.host, costly[i]) < 0)
            return tw_report_out_of_memory(&stats->report);
    }
    return 0;
}

static int read_options(struct stats *stats, struct tw_host *host)
{
    const struct tw_value *item = tw_value_first(tw_host_option(host, "by"));
    const char *value = tw_host_option_string(host, "value"), *text;
    int error = item || value ? 0 : read_keys(stats, "kind");

    for (; !error && tw_value_bytes(item, &text, NULL) == TW_OK; item = tw_value_next(item))
        error = read_keys(stats, text);
    if (!error && value)
        error = read_column(stats, &stats->groups.value, "value", value, strlen(value));
    return error ? error : skip_unused_fields(stats);
}

static int stats_create(struct tw_host *host, void **instance)
{
    int error = tw_report_create_streaming(host, sizeof(struct stats), instance);

    if (error == 0 && (error = read_options(*instance, host)) < 0)
        stats_destroy(*instance);
    return error;
}

static int count(struct stats *stats, const struct tw_message *event, const struct tw_message *exit)
{
    const char *name = tw_message_kind(event);
    int counted = groups_add(&stats->groups, event, exit);

    stats->has_events = true;
    if (counted <= 0)
        return counted;

    uint32_t kind = tw_intern_add(&stats->kinds, name, strlen(name));
    if (!kind || (kind > stats->kind_counts.count && TW_ARRAY_ADD(&stats->kind_counts, 0) < 0))
        return -ENOMEM;
    stats->kind_counts.items[kind - 1]++;
    return 0;
}

static int count_with_exit(struct stats *stats, const struct tw_message *exec,
                           const struct tw_message *exit)
{
    const struct tw_value *field = tw_value_first(tw_message_fields(exit));
    int64_t start_ns, end_ns;

    tw_build_begin(stats->builder, TW_CLASS_STATE, TW_STATE_EXIT);
    for (; field; field = tw_value_next(field))
        tw_build_copy(stats->builder, tw_value_key(field, NULL), field);
    if (tw_message_time(exec, &start_ns) == TW_OK && tw_message_time(exit, &end_ns) == TW_OK)
        tw_build_int(stats->builder, "duration_ns", (uint64_t)end_ns - start_ns);

    struct tw_message *timed = tw_build_finish(stats->builder);
    int error = timed ? count(stats, exec, timed) : -ENOMEM;
    tw_message_unref(timed);
    return error;
}

/* An exit belongs to the last program of its process, so each exec waits for one or the other. */
static int follow_process(struct stats *stats, const struct tw_message *message)
{
    bool exits = tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT);
    int64_t result = 0;
    int32_t pid = 0;

    tw_value_int(tw_message_get(message, TW_FIELD_RESULT), &result);
    if (!exits && (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) || result != 0))
        return 0;
    tw_message_pid(message, &pid);

    uint64_t process = tw_idmap_key(tw_message_source(message), pid);
    const struct tw_message *exec = tw_idmap_remove_ptr(&stats->running, process);
    int error = exits && exec ? count_with_exit(stats, exec, message) : 0;
    tw_message_unref(exec);
    if (!exits && (error = tw_idmap_put_ptr(&stats->running, process, (void *)message)) == 0)
        tw_message_ref(message);
    return error;
}

static int stats_write(void *instance, const struct tw_message *message)
{
    struct stats *stats = instance;
    int error = 0;

    /* Warnings and errors pass every filter, so they would be counted whatever was selected. */
    if (stats->builder)
        error = follow_process(stats, message);
    else if (tw_message_class(message) == TW_CLASS_EVENT &&
             !tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WARNING) &&
             !tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_ERROR))
        error = count(stats, message, NULL);
    return error ? tw_report_out_of_memory(instance) : tw_report_write_gaps(instance, message);
}

/* A path is blamed only if it was looked for: --value is not, in an event that has no key. */
static void warn_of_unseen_paths(const struct stats *stats)
{
    const struct groups *groups = &stats->groups;
    struct tw_host *host = stats->report.host;
    const char *which = tw_sink_selection(host) ? "selected " : "";
    bool has_key = groups->key_count == 0;

    for (uint32_t i = 0; stats->has_events && i <= groups->key_count; i++) {
        const struct column *column = i < groups->key_count ? &groups->keys[i] : &groups->value;

        has_key |= column->seen;
        if (column->path && !column->seen && (has_key || i < groups->key_count))
            tw_sink_notice(host, TW_EVENT_WARNING, "no %sevent has the path '%s'", which,
                           column->text);
    }
}

static void add_headline(struct stats *stats)
{
    struct tw_report *report = &stats->report;
    uint64_t events = 0;

    if (!stats->has_events && tw_sink_selection(report->host)) {
        tw_report_say(report, TW_STYLE_PLAIN, "No event was selected.\n");
        return;
    }
    for (uint32_t i = 0; i < stats->kind_counts.count; i++)
        events += stats->kind_counts.items[i];
    tw_report_count(report, events, "event");
    tw_buffer_add_string(&report->out, " in ");
    tw_report_count(report, stats->groups.list.count, "group");
    for (uint32_t i = 0; i < stats->kind_counts.count; i++) {
        const char *kind = tw_intern_get(&stats->kinds, i + 1, NULL);

        tw_buffer_printf(&report->out, "%s%" PRIu64 " ", i ? ", " : ": ",
                         stats->kind_counts.items[i]);
        tw_report_traced(report, kind, strlen(kind));
    }
    tw_buffer_add_char(&report->out, '\n');
}

static int stats_answer(void *instance)
{
    struct stats *stats = instance;
    struct tw_report *report = &stats->report;
    struct groups *groups = &stats->groups;

    warn_of_unseen_paths(stats);
    tw_report_begin(report, "stats");
    tw_report_caveat(report, groups->not_numbers, "value", "left out for not being a number");
    tw_report_caveat(report, groups->cut_events, "event", "with too many combinations of keys");
    tw_report_caveat(report, stats->running.count, "program", "left out for not having ended");
    groups_sort(groups);
    if (report->json) {
        print_json(report, groups);
    } else {
        add_headline(stats);
        print_text(report, groups, tw_host_option_int(report->host, "histograms"));
    }
    return tw_report_end(report, 0);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_ANY_THREAD,
        .name = "stats",
        .summary = "Count events by any of their values, or draw the histogram of a number.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = "all",
        .create = stats_create,
        .destroy = stats_destroy,
        .write = stats_write,
        .finish = stats_answer,
    };

    return index == 0 ? &plugin : NULL;
}
