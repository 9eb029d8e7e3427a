#include "flags.h"

#include <stdio.h>
#include <string.h>

const struct flag own_flags[] = {
    {FLAG_OUTPUT, 'o', "output", "PATH", NULL,
     "Write there; - is standard output, and a name ending in .zst is compressed."},
    {FLAG_SINK_SETTING, 0, "rotate-size", "SIZE", "rotate.size",
     "Write numbered pieces of about this size, each of which is whole."},
    {FLAG_SINK_SETTING, 0, "rotate-every", "DURATION", "rotate.every",
     "Write numbered pieces, one for each such period of the local clock."},
    {FLAG_SINK_SETTING, 0, "rotate-keep-for", "DURATION", "rotate.keep-for",
     "Write numbered pieces, and remove those that are older than this."},
    {FLAG_SINK_SETTING, 0, "rotate-keep", "N", "rotate.keep",
     "Write numbered pieces, and remove all but the newest N."},
    {FLAG_SINK_SETTING, 0, "on-full", "wait|drop", "on-full",
     "When the sink is stuck, wait for it (the default), or drop events and count them."},
    {FLAG_SINK_SETTING, 0, "on-error", "continue|exit", "on-error",
     "When the sink fails, let the command go on (the default), or end it."},
    {FLAG_INPUT, 'i', "input", "PATH", NULL,
     "Read a recording, its folder of pieces, or a capture; - is standard input. May be repeated."},
    {FLAG_PARSER, 0, "parser", "NAME", NULL,
     "Read the inputs with this parser, whatever they hold."},
    {FLAG_BACKEND, 0, "backend", "NAME", NULL, "Trace with this backend rather than ptrace."},
    {FLAG_FILTER, 0, "filter", "KINDS", "filter.only",
     "Show only these, comma-separated: info, warning, error, new-child, exec, tracee-spawn, "
     "tracee-exit, file, network, stderr, stdout, waiting, trace-event, a plugin's own kind, or "
     "all."},
    {FLAG_ITEM, 0, "filter-include", "KINDS", "filter.include", "Show these kinds as well."},
    {FLAG_ITEM, 0, "filter-exclude", "KINDS", "filter.exclude", "Do not show these kinds."},
    {FLAG_EXPRESSION, 0, "where", "EXPR", "filter.where",
     "Show only the events for which this holds, such as 'program == cc1 && argv ~ *.c'. If it is "
     "repeated, all must hold."},
    {FLAG_EXPRESSION, 0, "under", "EXPR", "filter.under",
     "Show only the execs for which this holds, and all that descends from them. If it is "
     "repeated, "
     "any may hold."},
    {FLAG_SETTING, 0, "since", "WHEN", "since",
     "Show only what happened from then on: a date or a time such as 2026-03-01T14:30, or an age "
     "such as 2h."},
    {FLAG_SETTING, 0, "before", "WHEN", "before", "Show only what happened before then."},
    {FLAG_SETTING, 0, "heartbeat", "DURATION", "heartbeat",
     "Record this often that the trace is alive, with its counts of events and losses."},
    {FLAG_SETTING, 0, "until", "all-exit|root-exit", "until",
     "End when every traced process has (the default), or the command's own."},
    {FLAG_SETTING, 0, "time-limit", "DURATION", "time-limit",
     "After this long, record what each process waits for, end the command, and exit with 124."},
    {FLAG_SETTING, 'u', "user", "USER", "user",
     "Run the command as that user or, without a command, become that user."},
    {FLAG_SETTING, 'C', "cwd", "DIR", "cwd", "Run the command there."},
    {FLAG_TRANSFORM, 0, "transform", "NAME", NULL,
     "Pass every event through this transform, whose options are --NAME.KEY. May be repeated."},
    {FLAG_ITEM, 0, "redact", "PATTERN", "redact",
     "Hide the values of variables with such names. May be repeated."},
    {FLAG_SWITCH, 0, "show-secrets", NULL, "show-secrets",
     "Show what looks like a credential. By default tokens, passwords and keys are hidden."},
    {FLAG_REDACT_SECRETS, 0, "redact-secrets", NULL, NULL,
     "Hide credentials whatever a pipeline file says, and in kernel trace events too."},
    {FLAG_SETTING, 0, "color", "auto|always|never", "color",
     "When to use colour; auto honours NO_COLOR."},
    {FLAG_SETTING, 0, "channel-limit", "SIZE", "channel.limit",
     "Memory for events that wait for the sinks: 4M by default, or unlimited."},
    {FLAG_PLUGIN_DIR, 0, "plugin-dir", "DIR", NULL, "Look for plugins there first."},
    {FLAG_PRINT_PIPELINE, 0, "print-pipeline", NULL, NULL,
     "Print the YAML that this command line stands for, and stop."},
    {FLAG_HELP, 'h', "help", NULL, NULL, "Print this help."},
    {FLAG_VERSION, 0, "version", NULL, NULL, "Print the version."},
    {0},
};

const char *role_word(uint32_t role)
{
    static const char *const words[] = {"backend", "parser", "sink", "transform"};

    return words[role - TW_ROLE_BACKEND];
}

/* What follows the prefix in the text, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Whether the text is NAME or NAME=VALUE. */
static bool is_named(const char *text, const char *name, const char **value)
{
    const char *rest = after(text, name);

    *value = rest && *rest == '=' ? rest + 1 : NULL;
    return rest && (!*rest || *value);
}

const struct flag *flag_find(const char *word, const char **value)
{
    for (const struct flag *flag = own_flags; flag->name; flag++) {
        if (is_named(after(word, "--"), flag->name, value))
            return flag;
        if (flag->letter && word[0] == '-' && word[1] == flag->letter) {
            *value = word[2] ? word + 2 : NULL;
            return flag;
        }
    }
    return NULL;
}

/* The word without its dashes, and without the plugin's name if it starts with that. */
static const char *strip_plugin(const struct tw_plugin *plugin, const char *text)
{
    const char *with_role = after(after(text, role_word(plugin->role)), "-");
    const char *key = after(after(with_role, plugin->name), ".");

    if (!key)
        key = after(after(text, plugin->name), ".");
    return key ? key : text;
}

bool option_flag_find(const struct tw_plugin *plugin, const char *word, struct option_flag *flag)
{
    const char *key = strip_plugin(plugin, after(word, "--"));

    /* An option that is really called no-NAME comes before the negation of NAME. */
    for (int negated = 0; negated <= 1; negated++) {
        for (size_t i = 0; i < plugin->option_count; i++) {
            flag->option = &plugin->options[i];
            if ((!negated || flag->option->type == TW_OPTION_BOOL) &&
                is_named(negated ? after(key, "no-") : key, flag->option->name, &flag->value)) {
                snprintf(flag->key, sizeof(flag->key), "%s%s", negated ? "no-" : "",
                         flag->option->name);
                return true;
            }
        }
    }
    return false;
}

bool option_flag_needs_value(const struct option_flag *flag)
{
    return !flag->value && flag->option->type != TW_OPTION_BOOL;
}
