/* sink-diff: what changed between two runs? Both arrive in one tree, as inputs 0 and 1. */
#include "print.h"

#include <tracewire/names.h>

#include <sys/stat.h>

#define NO_LIMIT (-1.0)

struct diff {
    struct tw_file_report files; /* its accesses are the second run's */
    struct tw_accesses first_accesses;
    struct limits limits;
    uint32_t hosts[SIDES];
    double slower_limit;
};

struct answer {
    struct runs runs;
    struct changes changes;
    struct excerpts excerpts;
    struct unreproducible unreproducible;
    struct timing timing;
    bool has_timing;
};

static const struct tw_option options[] = {
    TW_OPTION(LIST, "ignore-env", "PATTERN", NULL, "Do not compare variables with such names."),
    TW_OPTION(LIST, "ignore-arg", "PATTERN", NULL, "Do not compare such arguments."),
    TW_OPTION(LIST, "content", "DIR", NULL,
              "Show the bytes that differ, from a folder that --keep-content filled."),
    TW_OPTION(BOOL, "time", NULL, NULL,
              "Say which steps got slower or faster, are new, or are gone."),
    TW_OPTION(STRING, "fail-on-slower", "PERCENT", NULL,
              "As --time, but exit with 1 only if a step or the run got that much slower."),
    TW_REPORT_OPTION_FORMAT,
    TW_REPORT_OPTION_TOP,
};

/* "20%" or "12.5", in any locale. Returns the share, or a negative number. */
static double parse_percent(const char *text)
{
    double share = 0, unit = 0.01;
    const char *at = text;

    for (; is_digit(*at); at++)
        share = share * 10 + (*at - '0') * unit;
    for (at += at > text && *at == '.' && is_digit(at[1]); is_digit(*at); at++)
        share += (*at - '0') * (unit /= 10);
    return at > text && !at[*at == '%'] ? share : NO_LIMIT;
}

static int check_folders(struct tw_host *host)
{
    const char *folder = "";
    struct stat status;

    for (const struct tw_value *item = tw_value_first(tw_host_option(host, "content")); item;
         item = tw_value_next(item)) {
        tw_value_bytes(item, &folder, NULL);

        int error = stat(folder, &status) < 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        if (error)
            return tw_host_fail(host, -error, "cannot read contents from %s: %s", folder,
                                strerror(error));
    }
    return 0;
}

static int diff_create(struct tw_host *host, void **instance)
{
    const char *percent = tw_host_option_string(host, "fail-on-slower");
    double limit = percent ? parse_percent(percent) : NO_LIMIT;

    if (tw_host_query(host, TW_QUERY_SOURCE_COUNT) != SIDES)
        return tw_host_fail(host, -EINVAL, "needs two runs to compare: -i GOOD -i BAD");
    if (percent && limit < 0)
        return tw_host_fail_option(host, "fail-on-slower", "must be a percentage, such as 20%%");

    int error = check_folders(host);
    if (error == 0)
        error = tw_report_create(host, sizeof(struct diff),
                                 TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV | TW_EXEC_KEEP_FDS |
                                     TW_EXEC_KEEP_RECORDED_IDS,
                                 instance);
    if (error == 0)
        ((struct diff *)*instance)->slower_limit = limit;
    return error;
}

static void diff_destroy(void *instance)
{
    struct diff *diff = instance;

    limits_finish(&diff->limits);
    tw_accesses_finish(&diff->first_accesses);
    tw_file_report_destroy(diff);
}

static int diff_write(void *instance, const struct tw_message *message)
{
    struct diff *diff = instance;
    struct tw_report *report = instance;
    enum side side = tw_message_input(message) ? SECOND : FIRST;
    struct tw_accesses *accesses = side == FIRST ? &diff->first_accesses : &diff->files.accesses;
    int error = tw_report_write(report, message);

    if (error < 0)
        return error;
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        diff->hosts[side] = tw_exec_store_add_value(&report->tree.store,
                                                    tw_message_get(message, TW_FIELD_HOSTNAME));
    if (tw_accesses_add(accesses, &report->tree, message) < 0 ||
        limits_add(&diff->limits, &report->tree, message) < 0)
        return tw_report_out_of_memory(report);
    return 0;
}

/* Returns 0, or a negative errno if a run has nothing to compare. */
static int check_sources(struct diff *diff)
{
    struct tw_report *report = &diff->files.report;
    uint32_t execs[SIDES] = {0};

    for (uint32_t i = 0; i < report->tree.sources.count; i++) {
        const struct tw_exec_source *source = &report->tree.sources.items[i];

        if (source->input == SECOND && !execs[SECOND])
            diff->files.places = tw_places_of(&report->tree, source);
        execs[source->input] += source->exec_count;
    }
    if (!execs[FIRST] || !execs[SECOND])
        return tw_host_fail(report->host, -EINVAL, "the %s run has no exec to compare",
                            execs[FIRST] ? "second" : "first");
    tw_report_caveat(report, !diff->files.has_files && diff->first_accesses.list.count, "source",
                     "without file events (trace with --files)");
    tw_report_caveat(report, report->tree.gaps.unfinished, "process",
                     "still running at the end, so with no outcome");
    tw_report_unread_response_files(report, report->tree.gaps.unexpanded);
    return 0;
}

static int find_answer(struct diff *diff, struct answer *answer)
{
    struct tw_exec_tree *tree = &diff->files.report.tree;
    struct tw_host *host = diff->files.report.host;
    struct runs *runs = &answer->runs;

    *runs = (struct runs){
        .accesses = {&diff->first_accesses, &diff->files.accesses},
        .hosts = {tw_exec_tree_text(tree, diff->hosts[FIRST]),
                  tw_exec_tree_text(tree, diff->hosts[SECOND])},
    };
    answer->has_timing = tw_host_option_int(host, "time") || diff->slower_limit >= 0;
    if (runs_pair(runs, tree,
                  (struct ignored){tw_host_option(host, "ignore-env"),
                                   tw_host_option(host, "ignore-arg")}) < 0 ||
        changes_find(&answer->changes, runs, &diff->limits) < 0 ||
        changes_rank(&answer->changes, tree) < 0 ||
        changes_find_hidden(&answer->changes, runs) < 0 ||
        (answer->has_timing && timing_find(&answer->timing, runs) < 0))
        return -ENOMEM;
    if (!runs->has_hashes)
        return 0;
    if (excerpts_init(&answer->excerpts, tw_host_option(host, "content"),
                      tw_host_query(host, TW_QUERY_HIDES_SECRETS) != 0) < 0)
        return -ENOMEM;
    return unreproducible_find(&answer->unreproducible, runs, &answer->changes, &answer->excerpts);
}

static void print_last_line(struct tw_report *report, const struct answer *answer)
{
    const struct changes *changes = &answer->changes;

    if (changes->causes > 0)
        tw_report_count(report, changes->causes, "difference");
    else
        tw_buffer_add_string(&report->out,
                             answer->unreproducible.different.count ? "Nothing else differs"
                             : changes->hidden.count || answer->unreproducible.unhashed
                                 ? "Nothing that could be compared differs"
                                 : "No difference");
    tw_buffer_add_string(&report->out, " in ");
    tw_report_count(report, changes->pairs, "matched exec");
    tw_buffer_add_string(&report->out, ".\n");
}

/* Returns the status. */
static int print_answer(struct diff *diff, const struct answer *answer)
{
    struct tw_report *report = &diff->files.report;
    const struct unreproducible *found = &answer->unreproducible;
    int status = answer->changes.causes || found->causes.count || found->different.count;

    tw_report_caveat(report, answer->changes.hidden.count, "hidden value",
                     "not compared (record and compare with --show-secrets)");
    tw_report_caveat(report, found->unhashed, "file", "not compared, for want of a hash");
    tw_report_caveat(report, found->not_kept, "first cause", "whose contents were not kept");
    if (diff->slower_limit >= 0)
        status =
            timing_print_verdict(report, &answer->timing, &answer->changes, diff->slower_limit);
    if (answer->has_timing)
        timing_print(report, &answer->timing);
    if (report->json) {
        tw_json_write_bool(&report->out, "contents_compared", answer->runs.has_hashes);
        unreproducible_print(&diff->files, found);
        changes_print_json(report, &answer->changes);
        return status;
    }
    if (answer->runs.has_hashes)
        unreproducible_print(&diff->files, found);
    else
        tw_report_say(report, TW_STYLE_FAINT,
                      "Contents were not compared%s: record both runs with --hashes.\n",
                      diff->files.has_files ? "" : ", nor where files were found");
    changes_print_text(&diff->files, &answer->changes);
    print_last_line(report, answer);
    return status;
}

static int diff_finish(void *instance)
{
    struct diff *diff = instance;
    struct answer answer = {0};

    diff->files.accesses.unreadable += diff->first_accesses.unreadable;
    tw_file_report_begin(&diff->files, "diff");

    int error = check_sources(diff);
    if (error < 0)
        return error;
    error = find_answer(diff, &answer);

    int status = error == 0 ? print_answer(diff, &answer) : 0;
    TW_ARRAY_FINISH(&answer.timing.steps);
    unreproducible_finish(&answer.unreproducible);
    excerpts_finish(&answer.excerpts);
    changes_finish(&answer.changes);
    runs_finish(&answer.runs);
    error = tw_report_end(&diff->files.report, error);
    return error < 0 ? error : status;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "diff",
        .summary = "Say what changed between two runs, and exit with 1 if anything did.",
        .flags = TW_SINK_ANY_THREAD,
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .default_filter = TW_FILE_REPORT_FILTER,
        .create = diff_create,
        .destroy = diff_destroy,
        .write = diff_write,
        .finish = diff_finish,
    };

    return index == 0 ? &plugin : NULL;
}
