/* The answers to --env and --arg. */
#include "why.h"

#include "common/exec_env.h"
#include "common/text.h"
#include "origin.h"

#define ARGUMENT_LIMIT 120

static void print_name(struct report *report, const char *entry)
{
    text_quote(&report->out, entry, exec_env_name_length(entry));
}

static void print_headline(struct why *why, const struct origin *origin)
{
    struct report *report = &why->report;
    const char *verb = !why->variable   ? "introduced"
                       : !origin->after ? "unset"
                       : origin->before ? "changed"
                                        : "set";

    if (!why->variable)
        text_quote(&report->out, why->argument, strlen(why->argument));
    else if (origin->after)
        report_word(report, origin->after, 0);
    else
        print_name(report, why->variable);
    if (!origin->by) {
        report_say(report, STYLE_PLAIN, " came from outside the trace, with ");
        report_exec(report, origin->seen_in);
    } else {
        report_say(report, STYLE_PLAIN, " was %s by ", verb);
        report_exec(report, origin->by);
    }
    if (origin->uncertain)
        report_say(report, STYLE_WARNING, " or before it: what it was given is unknown");
    buffer_add_char(&report->out, '\n');
}

static void print_hint(struct report *report, const struct origin *origin)
{
    if (origin->hint == HINT_ARGUMENTS) {
        report_say(report, STYLE_PLAIN, "  Its arguments have the assignment, ");
    } else {
        report_say(report, STYLE_PLAIN, "  Its variable ");
        print_name(report, exec_tree_text(&report->tree, origin->hint_entry));
        report_say(report, STYLE_PLAIN, " has it, ");
    }
    report_say(report, STYLE_PLAIN, origin->hint_by ? "from " : "from outside the trace");
    if (origin->hint_by)
        report_exec(report, origin->hint_by);
    buffer_add_string(&report->out, ".\n");
}

static bool print_origin(struct why *why, const struct origin *origin)
{
    struct report *report = &why->report;

    print_headline(why, origin);
    if (origin->before) {
        report_say(report, STYLE_PLAIN, "  Before, it was ");
        report_word(report, origin->before, 0);
        buffer_add_char(&report->out, '\n');
    }
    if (!why->variable &&
        strcmp(exec_tree_text(&report->tree, origin->after), why->argument) != 0) {
        report_say(report, STYLE_PLAIN, "  It is in the argument ");
        report_word(report, origin->after, ARGUMENT_LIMIT);
        buffer_add_char(&report->out, '\n');
    }
    if (origin->in_response_file)
        report_say(report, STYLE_PLAIN, "  It was passed in a response file.\n");
    if (origin->hint != HINT_NONE)
        print_hint(report, origin);
    report_say(report, STYLE_PLAIN, "  That happened ");
    if (origin->times == 1)
        report_say(report, STYLE_PLAIN, "once");
    else
        report_count(report, origin->times, "time");
    report_say(report, STYLE_PLAIN, " and reached ");
    report_count(report, origin->reached, "exec");
    buffer_add_string(&report->out, origin->by ? ".\n\n" : ".\n");
    return !origin->by ||
           chain_print(report, origin->seen_in, (struct chain_view){origin->by, why->variable, 0});
}

static bool write_origin(struct why *why, const struct origin *origin)
{
    struct report *report = &why->report;
    struct buffer *out = &report->out;

    json_write_open(out, NULL, '{');
    report_json_exec(report, "by", origin->by);
    report_json_exec(report, "first_seen_in", origin->seen_in);
    report_json_text(report, "before", origin->before);
    report_json_text(report, why->variable ? "after" : "argument", origin->after);
    json_write_uint(out, "times", origin->times);
    json_write_uint(out, "reached", origin->reached);
    json_write_bool(out, "certain", !origin->uncertain);
    if (why->argument)
        json_write_bool(out, "in_response_file", origin->in_response_file);
    if (origin->hint != HINT_NONE) {
        json_write_open(out, "hint", '{');
        json_write_string(out, "in", origin->hint == HINT_ARGUMENTS ? "argv" : "env");
        report_json_text(report, "variable", origin->hint_entry);
        report_json_exec(report, "by", origin->hint_by);
        json_write_close(out, '}');
    }

    bool ok = chain_print(report, origin->seen_in, (struct chain_view){0});
    json_write_close(out, '}');
    return ok;
}

bool explain_origins(struct why *why)
{
    struct report *report = &why->report;
    struct origins origins = {0};
    const char *query = why->variable ? why->variable : why->argument;
    bool ok = why->variable ? origins_find_variable(&origins, &report->tree, query)
                            : origins_find_argument(&origins, &report->tree, query);

    if (report->json) {
        json_write_string(&report->out, why->variable ? "env" : "arg", query);
        json_write_open(&report->out, "origins", '[');
    } else if (origins.list.count == 0) {
        report_say(report, STYLE_PLAIN, "No exec has ");
        text_quote(&report->out, query, strlen(query));
        report_say(report, STYLE_PLAIN, " in its %s.\n",
                   why->variable ? "environment" : "arguments");
    }
    for (uint32_t i = 0; ok && i < report_limit(report, origins.list.count); i++) {
        if (i > 0 && !report->json)
            buffer_add_char(&report->out, '\n');
        ok = (report->json ? write_origin : print_origin)(why, &origins.list.items[i]);
    }
    if (report->json)
        json_write_close(&report->out, ']');
    else
        report_more(report, 0, origins.list.count);
    if (why->argument)
        report_unread_response_files(report, report->tree.gaps.unexpanded);
    free(origins.list.items);
    return ok;
}
