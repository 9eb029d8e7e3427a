/* The answers to --env and --arg. */
#include "why.h"

#include "origin.h"

#include <tracewire/sdk/exec/exec_env.h>

#define ARGUMENT_LIMIT 120

/* A script that execs itself N times gives N chains of N steps. Past this many, chains are cut. */
#define CHAIN_BUDGET 4096

static int print_chain(struct why *why, const struct origin *origin)
{
    const struct tw_exec_tree *tree = &why->files.report.tree;
    struct chain_view view = {.blamed = origin->by,
                              .variable = why->variable,
                              .only_end = why->chain_steps > CHAIN_BUDGET};

    for (uint32_t at = origin->seen_in; at && !view.only_end;
         at = tw_exec_tree_node(tree, at)->parent)
        why->chain_steps++;
    why->cut_chains += view.only_end && tw_exec_tree_node(tree, origin->by)->parent;
    return chain_print(&why->files.report, origin->seen_in, view);
}

static void print_name(struct tw_report *report, const char *entry)
{
    tw_report_quoted(report, entry, tw_exec_env_name_length(entry));
}

static void print_headline(struct why *why, const struct origin *origin)
{
    struct tw_report *report = &why->files.report;
    const char *verb = !why->variable   ? "introduced"
                       : !origin->after ? "unset"
                       : origin->before ? "changed"
                                        : "set";

    if (!why->variable)
        tw_report_quoted(report, why->argument, strlen(why->argument));
    else if (origin->after)
        tw_report_word(report, origin->after, 0);
    else
        print_name(report, why->variable);
    if (!origin->by) {
        tw_report_say(report, TW_STYLE_PLAIN, " came from outside the trace, with ");
        tw_report_exec(report, origin->seen_in);
    } else {
        tw_report_say(report, TW_STYLE_PLAIN, " was %s by ", verb);
        tw_report_exec(report, origin->by);
    }
    if (origin->uncertain)
        tw_report_say(report, TW_STYLE_WARNING, " or before it: what it was given is unknown");
    tw_buffer_add_char(&report->out, '\n');
}

static void print_variables(struct why *why, const struct origins *origins,
                            const struct origin *origin)
{
    struct tw_report *report = &why->files.report;
    uint32_t entries[MAX_HINTS];
    uint32_t count = origin_find_variables(origins, origin, &report->tree, why->argument, entries);

    if (report->json) {
        tw_report_json_text(report, "variable", count == 1 ? entries[0] : 0);
        if (count > 1)
            tw_json_write_open(&report->out, "variables", '[');
        for (uint32_t i = 0; count > 1 && i < count; i++)
            tw_report_json_text(report, NULL, entries[i]);
        tw_buffer_add_string(&report->out, count > 1 ? "]" : "");
        return;
    }
    tw_report_say(report, TW_STYLE_PLAIN, count == 1 ? "  Its variable " : "  Its variables ");
    for (uint32_t i = 0; i < count; i++) {
        tw_buffer_add_string(&report->out, i == 0 ? "" : i + 1 < count ? ", " : " and ");
        print_name(report, tw_exec_tree_text(&report->tree, entries[i]));
    }
    tw_report_say(report, TW_STYLE_PLAIN, count == 1 ? " has it, " : " all have it, ");
}

static void print_hint(struct why *why, const struct origins *origins, const struct origin *origin)
{
    struct tw_report *report = &why->files.report;

    if (origin->hint == HINT_ARGUMENTS)
        tw_report_say(report, TW_STYLE_PLAIN, "  Its arguments have the assignment, ");
    else
        print_variables(why, origins, origin);
    tw_report_say(report, TW_STYLE_PLAIN, origin->hint_by ? "from " : "from outside the trace");
    if (origin->hint_by)
        tw_report_exec(report, origin->hint_by);
    tw_buffer_add_string(&report->out, ".\n");
}

static int print_origin(struct why *why, const struct origins *origins, const struct origin *origin)
{
    struct tw_report *report = &why->files.report;

    print_headline(why, origin);
    if (origin->before) {
        tw_report_say(report, TW_STYLE_PLAIN, "  Before, it was ");
        tw_report_word(report, origin->before, 0);
        tw_buffer_add_char(&report->out, '\n');
    }
    if (!why->variable &&
        strcmp(tw_exec_tree_text(&report->tree, origin->after), why->argument) != 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "  It is in the argument ");
        tw_report_word(report, origin->after, ARGUMENT_LIMIT);
        tw_buffer_add_char(&report->out, '\n');
    }
    if (origin->in_response_file)
        tw_report_say(report, TW_STYLE_PLAIN, "  It was passed in a response file.\n");
    if (origin->hint != HINT_NONE)
        print_hint(why, origins, origin);
    tw_report_say(report, TW_STYLE_PLAIN, "  That happened ");
    if (origin->times == 1)
        tw_report_say(report, TW_STYLE_PLAIN, "once");
    else
        tw_report_count(report, origin->times, "time");
    tw_report_say(report, TW_STYLE_PLAIN, " and reached ");
    tw_report_count(report, origin->reached, "exec");
    tw_buffer_add_string(&report->out, origin->by ? ".\n\n" : ".\n");
    return origin->by ? print_chain(why, origin) : 0;
}

static int write_origin(struct why *why, const struct origins *origins, const struct origin *origin)
{
    struct tw_report *report = &why->files.report;
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, NULL, '{');
    tw_report_json_exec(report, "by", origin->by);
    tw_report_json_exec(report, "first_seen_in", origin->seen_in);
    tw_report_json_text(report, "before", origin->before);
    tw_report_json_text(report, why->variable ? "after" : "argument", origin->after);
    tw_json_write_uint(out, "times", origin->times);
    tw_json_write_uint(out, "reached", origin->reached);
    tw_json_write_bool(out, "certain", !origin->uncertain);
    if (why->argument)
        tw_json_write_bool(out, "in_response_file", origin->in_response_file);
    if (origin->hint != HINT_NONE) {
        tw_json_write_open(out, "hint", '{');
        tw_json_write_string(out, "in", origin->hint == HINT_ARGUMENTS ? "argv" : "env");
        if (origin->hint == HINT_VARIABLE)
            print_variables(why, origins, origin);
        tw_report_json_exec(report, "by", origin->hint_by);
        tw_json_write_close(out, '}');
    }

    int error = print_chain(why, origin);
    tw_json_write_close(out, '}');
    return error;
}

int explain_origins(struct why *why)
{
    struct tw_report *report = &why->files.report;
    struct origins origins = {0};
    const char *query = why->variable ? why->variable : why->argument;
    int error = why->variable ? origins_find_variable(&origins, &report->tree, query)
                              : origins_find_argument(&origins, &report->tree, query);

    if (report->json) {
        tw_json_write_string(&report->out, why->variable ? "env" : "arg", query);
        tw_json_write_open(&report->out, "origins", '[');
    } else if (origins.list.count == 0) {
        tw_report_say(report, TW_STYLE_PLAIN, "No exec has ");
        tw_report_quoted(report, query, strlen(query));
        tw_report_say(report, TW_STYLE_PLAIN, " in its %s.\n",
                      why->variable ? "environment" : "arguments");
    }
    for (uint32_t i = 0; error == 0 && i < tw_report_limit(report, origins.list.count); i++) {
        if (i > 0 && !report->json)
            tw_buffer_add_char(&report->out, '\n');
        error = (report->json ? write_origin : print_origin)(why, &origins, &origins.list.items[i]);
    }
    if (report->json)
        tw_json_write_close(&report->out, ']');
    else
        tw_report_more(report, 0, origins.list.count);
    tw_report_caveat(report, why->cut_chains, "chain",
                     "cut to the last two steps; --id shows one whole");
    tw_report_caveat(report, origins.hidden, "exec",
                     "with a hidden value that could not be compared (see --show-secrets)");
    if (why->argument)
        tw_report_unread_response_files(report, report->tree.gaps.unexpanded);
    TW_ARRAY_FINISH(&origins.list);
    return error;
}
