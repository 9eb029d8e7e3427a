#include "print.h"

#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

#define NAMED_OUTPUTS 3

static const struct {
    const char *name, *phrase, *cure;
} causes[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unknown", NULL, NULL},
    [CAUSE_TIME] = {"time", "the time",
                    "Set SOURCE_DATE_EPOCH, and have scripts use it in place of the clock. For "
                    "archives, use ar D, gzip -n or tar --mtime."},
    [CAUSE_PATH] = {"path", "the build's path",
                    "Compile with -ffile-prefix-map=$PWD=. (rustc: --remap-path-prefix; go: "
                    "-trimpath), and write relative paths."},
    [CAUSE_ORDER] = {"order", "the order of the same items",
                     "Sort what comes from a folder, a hash table or parallel jobs, as with "
                     "$(sort ...), LC_ALL=C sort or tar --sort=name."},
    [CAUSE_PID] = {"pid", "a process id",
                   "Keep $$ and getpid() out of outputs and of the names in them."},
    [CAUSE_HOST] = {"host", "the machine's name",
                    "Leave it out, or take a fixed one from a variable."},
    [CAUSE_ENVIRONMENT] = {"environment", "the environment",
                           "Give the variable a fixed value in the build, as with LC_ALL=C or "
                           "TZ=UTC, or keep it out of the output."},
    [CAUSE_RANDOM] = {"random", "a random value",
                      "Give it a fixed seed, as with -frandom-seed=NAME or PYTHONHASHSEED=0, and "
                      "keep temporary names out of the output."},
};

static void write_paths(struct tw_report *report, const char *key, const uint32_t *paths,
                        uint32_t first, uint32_t count)
{
    tw_json_write_open(&report->out, key, '[');
    for (uint32_t i = 0; i < tw_report_limit(report, count); i++)
        tw_report_json_text(report, NULL, paths[first + i]);
    tw_json_write_close(&report->out, ']');
}

static void write_cause(struct tw_report *report, const struct unreproducible *found,
                        const struct first_cause *cause)
{
    const char *variable = tw_exec_tree_text(&report->tree, cause->evidence.variable);
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_report_json_text(report, "path", cause->path);
    write_pair(report, cause->nodes);
    tw_json_write_string(out, "cause", causes[cause->evidence.cause].name);
    if (*variable)
        tw_json_write_bytes(out, "variable", variable, tw_exec_env_name_length(variable));
    if (cause->evidence.cause)
        tw_json_write_string(out, "cure", causes[cause->evidence.cause].cure);
    tw_report_json_exec(report, "writer", cause->writers[SECOND]);
    tw_report_json_text(report, "written_path", cause->written_path);
    tw_report_json_exec(report, "piped_from", cause->feeder);
    write_paths(report, "sha256", cause->hashes, 0, SIDES);
    if (cause->folders[FIRST] || cause->is_in_arguments) {
        tw_json_write_open(out, cause->is_in_arguments ? "arguments" : "bytes", '[');
        for (int side = 0; side < SIDES; side++)
            tw_json_write_bytes(out, NULL, cause->excerpts[side].data,
                                cause->excerpts[side].length);
        tw_json_write_close(out, ']');
    }
    write_paths(report, "reached", found->reached.items, cause->first_reached,
                cause->reached_count);
    tw_json_write_bool(out, "reached_more", cause->reached_more);
    tw_json_write_close(out, '}');
}

static void print_path(struct tw_file_report *files, uint32_t path)
{
    tw_file_report_path(files, tw_exec_tree_text(&files->report.tree, path));
}

/* The outputs that come last are the ones that people know, so those are named. */
static void print_outputs(struct tw_file_report *files, const uint32_t *paths, uint32_t count)
{
    uint32_t first = count > NAMED_OUTPUTS ? count - NAMED_OUTPUTS : 0;

    for (uint32_t i = first; i < count; i++) {
        tw_buffer_add_string(&files->report.out, i > first ? ", " : "");
        print_path(files, paths[i]);
    }
    if (first)
        tw_report_say(&files->report, TW_STYLE_PLAIN, " and %" PRIu32 " more", first);
}

static void print_evidence(struct tw_file_report *files, const struct first_cause *cause)
{
    struct tw_report *report = &files->report;
    const char *variable = tw_exec_tree_text(&report->tree, cause->evidence.variable);

    if (cause->evidence.cause)
        tw_report_say(report, TW_STYLE_PLAIN, "  Likely cause: %s%s",
                      causes[cause->evidence.cause].phrase, *variable ? ", by " : "");
    else
        tw_buffer_add_string(&report->out, "  The cause is unknown");
    if (*variable)
        tw_report_quoted(report, variable, tw_exec_env_name_length(variable));
    if (cause->feeder) {
        tw_buffer_add_string(&report->out, ", through a pipe from ");
        tw_report_exec(report, cause->feeder);
    }
    if (cause->is_in_arguments) {
        tw_buffer_add_string(&report->out, ", in its arguments");
    } else if (cause->folders[FIRST] && cause->writers[SECOND] != cause->nodes[SECOND]) {
        tw_buffer_add_string(&report->out, ", in the output of ");
        tw_report_exec(report, cause->writers[SECOND]);
    }
    tw_buffer_add_char(&report->out, '\n');
    for (int side = 0; side < SIDES && (cause->folders[FIRST] || cause->is_in_arguments); side++) {
        print_mark(report, 0, side);
        tw_buffer_add_char(&report->out, ' ');
        tw_report_traced(report, cause->excerpts[side].data, cause->excerpts[side].length);
        tw_report_style(report, TW_STYLE_PLAIN);
        tw_buffer_add_char(&report->out, '\n');
    }
}

static void print_diffoscope(struct tw_report *report, const struct first_cause *cause)
{
    const uint32_t paths[SIDES] = {cause->first_path, cause->path};
    struct tw_buffer command = {0};

    if (!cause->folders[FIRST] && (!paths[FIRST] || paths[FIRST] == paths[SECOND]))
        return;
    tw_buffer_add_string(&command, "diffoscope");
    for (int side = 0; side < SIDES; side++) {
        const char *folder = cause->folders[side];
        const char *name =
            tw_exec_tree_text(&report->tree, folder ? cause->hashes[side] : paths[side]);

        tw_buffer_add_string(&command, folder && *folder == '-' ? " ./" : " ");
        if (folder)
            tw_text_quote(&command, folder, strlen(folder));
        tw_buffer_add_string(&command, folder ? "/" : "");
        tw_text_quote(&command, name, strlen(name));
    }
    tw_buffer_add_string(&report->out, "  To look inside: ");
    tw_report_traced(report, command.data, command.length);
    tw_buffer_add_char(&report->out, '\n');
    report->out.failed |= command.failed;
    tw_buffer_finish(&command);
}

static void print_cause(struct tw_file_report *files, const struct unreproducible *found,
                        const struct first_cause *cause, bool is_first_of_kind)
{
    struct tw_report *report = &files->report;

    tw_report_say(report, TW_STYLE_STRONG, "Not reproducible: ");
    print_path(files, cause->path);
    tw_buffer_add_string(&report->out, ", made by ");
    print_place(report, cause->nodes[SECOND]);
    tw_buffer_add_char(&report->out, '\n');
    print_evidence(files, cause);
    if (cause->reached_count > 1 ||
        (cause->reached_count && found->reached.items[cause->first_reached] != cause->path)) {
        const uint32_t *reached = &found->reached.items[cause->first_reached];
        uint32_t own = *reached == cause->path;

        tw_buffer_add_string(&report->out, "  It reached ");
        print_outputs(files, reached + own, cause->reached_count - own);
        tw_buffer_add_string(&report->out, cause->reached_more ? ", at least\n" : "\n");
    }
    if (cause->evidence.cause && is_first_of_kind)
        tw_report_say(report, TW_STYLE_PLAIN, "  %s\n", causes[cause->evidence.cause].cure);
    if (is_first_of_kind || !cause->evidence.cause)
        print_diffoscope(report, cause);
    tw_buffer_add_char(&report->out, '\n');
}

static void print_text(struct tw_file_report *files, const struct unreproducible *found)
{
    struct tw_report *report = &files->report;
    unsigned seen = 0;

    for (uint32_t i = 0; i < tw_report_limit(report, found->causes.count); i++) {
        const struct first_cause *cause = &found->causes.items[i];

        print_cause(files, found, cause, !(seen >> cause->evidence.cause & 1));
        seen |= 1U << cause->evidence.cause;
    }
    tw_report_more(report, 0, found->causes.count);
    if (found->causes.count && !tw_host_option(report->host, "content"))
        tw_report_say(report, TW_STYLE_FAINT,
                      "To see the bytes, record with --keep-content DIR and add --content DIR.\n");
    if (found->different.count)
        tw_report_say(report, TW_STYLE_PLAIN, "%" PRIu32 " of ", found->different.count);
    tw_report_count(report, found->different.count + found->equal, "output");
    if (found->different.count) {
        tw_buffer_add_string(&report->out,
                             found->different.count == 1 ? " differs: " : " differ: ");
        print_outputs(files, found->different.items, found->different.count);
    } else {
        tw_buffer_add_string(&report->out, found->equal == 1 ? " is the same" : " are the same");
    }
    tw_buffer_add_string(&report->out, found->different.count ? "\n\n" : ".\n");
}

void unreproducible_print(struct tw_file_report *files, const struct unreproducible *found)
{
    struct tw_report *report = &files->report;

    if (!report->json) {
        print_text(files, found);
        return;
    }
    tw_json_write_open(&report->out, "unreproducible", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, found->causes.count); i++)
        write_cause(report, found, &found->causes.items[i]);
    tw_json_write_close(&report->out, ']');
    write_paths(report, "different_outputs", found->different.items, 0, found->different.count);
    tw_json_write_uint(&report->out, "equal_outputs", found->equal);
}
