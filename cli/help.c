#include "help.h"

#include <stdio.h>
#include <string.h>

#include "assemble.h"
#include "plugin_list.h"

#define WIDTH         80
#define OPTION_INDENT 28

static const char usage[] =
    "Show exactly which programs a command or a machine runs.\n"
    "\n"
    "Usage:\n"
    "  tracewire [SINK] [OPTIONS] -- COMMAND...    trace a command; the sink is log\n"
    "  tracewire SINK --backend ebpf --system-wide trace the machine\n"
    "  tracewire SINK [OPTIONS] -i PATH            read a recording or a capture\n"
    "  tracewire run PIPELINE.yaml [-- COMMAND...] run a pipeline file\n"
    "  tracewire check PIPELINE.yaml               validate one\n"
    "  tracewire plugins [NAME]                    list plugins, or one's options\n"
    "  tracewire plugins --test SINK               feed a sink every sort of message\n";

void help_print_row(const char *term, const char *text, int indent)
{
    int column = printf("  %s", term);

    for (bool first = true; *(text += strspn(text, " ")); first = false) {
        int length = (int)strcspn(text, " ");

        if (first ? column + 2 > indent : column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < indent ? indent - column : 1, "", length, text);
        text += length;
    }
    putchar('\n');
}

static bool is_on_by_default(const struct tw_option *option)
{
    const char *text = option->default_value;

    return option->type == TW_OPTION_BOOL && text &&
           (strchr("tTyY1", *text) || strcasecmp(text, "on") == 0);
}

void help_spell_option(const struct tw_option *option, char *out, size_t size)
{
    if (option->type == TW_OPTION_BOOL)
        snprintf(out, size, "--%s%s", is_on_by_default(option) ? "no-" : "", option->name);
    else
        snprintf(out, size, "--%s %s", option->name,
                 option->value_name ? option->value_name : "VALUE");
}

void help_print_options(const struct tw_plugin *plugin)
{
    for (size_t i = 0; i < plugin->option_count; i++) {
        const struct tw_option *option = &plugin->options[i];
        char term[256], text[1024];

        help_spell_option(option, term, sizeof(term));
        if (is_on_by_default(option)) {
            snprintf(term, sizeof(term), "--[no-]%s", option->name);
            snprintf(text, sizeof(text), "%s On by default.", option->help);
        } else if (option->default_value && *option->default_value &&
                   option->type != TW_OPTION_BOOL) {
            snprintf(text, sizeof(text), "%s Default: %s.", option->help, option->default_value);
        } else {
            snprintf(text, sizeof(text), "%s", option->help);
        }
        help_print_row(term, text, OPTION_INDENT);
    }
}

static void print_own_flags(void)
{
    puts("\nOptions:");
    for (const struct flag *flag = own_flags; flag->name; flag++) {
        char letter[8] = "", term[64];

        if (flag->letter)
            snprintf(letter, sizeof(letter), "-%c, ", flag->letter);
        snprintf(term, sizeof(term), "%s--%s%s%s", letter, flag->name, flag->value_name ? " " : "",
                 flag->value_name ? flag->value_name : "");
        help_print_row(term, flag->help, OPTION_INDENT);
    }
}

static void print_section(const struct tw_plugin *plugin)
{
    if (!plugin || !plugin->option_count)
        return;
    printf("\nOptions of the %s %s:\n", plugin->name, role_word(plugin->role));
    help_print_options(plugin);
}

static void print_source_sections(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    const char *backend = arguments_value(arguments, FLAG_BACKEND), *name;
    const char *parser = arguments_value(arguments, FLAG_PARSER);
    bool reads = parser || arguments_have(arguments, FLAG_INPUT);

    for (size_t i = 0; (name = tw_pipeline_plugin_name(pipeline, TW_ROLE_BACKEND, i)); i++) {
        const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, TW_ROLE_BACKEND, name);

        if (plugin && (backend || !reads) &&
            (strcmp(name, backend ? backend : DEFAULT_BACKEND) == 0 ||
             (plugin->flags & TW_SOURCE_COMPANION)))
            print_section(plugin);
    }
    for (size_t i = 0; reads && (name = tw_pipeline_plugin_name(pipeline, TW_ROLE_PARSER, i));
         i++) {
        if (!parser || strcmp(name, parser) == 0)
            print_section(tw_pipeline_find_plugin(pipeline, TW_ROLE_PARSER, name));
    }
}

void help_print(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    const struct tw_plugin *sink = arguments->verb ? arguments->sink : NULL;

    if (!sink) {
        fputs(usage, stdout);
        putchar('\n');
        plugin_list_print_role(pipeline, TW_ROLE_SINK);
        print_own_flags();
        puts("\n'tracewire SINK --help' adds the options of that sink and its source.");
        return;
    }
    printf(
        "%s\n\nUsage:\n  tracewire %s [OPTIONS] -- COMMAND...\n  tracewire %s [OPTIONS] -i PATH\n",
        sink->summary, sink->name, sink->name);
    print_section(sink);
    print_source_sections(pipeline, arguments);
    print_own_flags();
    puts("\nA plugin's --KEY is also --PLUGIN.KEY. 'tracewire plugins NAME' shows any plugin's.");
}
