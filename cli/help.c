#include "help.h"

#include "assemble.h"
#include "help_row.h"
#include "plugin_list.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Show exactly which programs a command or a machine runs.\n"
    "\n"
    "Usage:\n"
    "  tracewire [SINK] [OPTIONS] -- COMMAND...    trace a command; the sink is log\n"
    "  tracewire SINK --backend ebpf --system-wide trace the machine\n"
    "  tracewire SINK [OPTIONS] -i PATH            read a recording or a capture\n"
    "  tracewire run PIPELINE.yaml [-- COMMAND...] run a pipeline file\n"
    "  tracewire run PIPELINE.yaml -i PATH         run its sinks on another input\n"
    "  tracewire check PIPELINE.yaml               validate one\n"
    "  tracewire plugins [NAME]                    list plugins, or one's options\n"
    "  tracewire plugins --schema                  print a JSON Schema of pipeline files\n"
    "  tracewire plugins --test NAME               put a plugin to the test\n";

static void print_own_flags(void)
{
    puts("\nOptions:");
    for (const struct flag *flag = own_flags; flag->name; flag++) {
        char letter[8] = "", term[64];

        if (flag->letter)
            snprintf(letter, sizeof(letter), "-%c, ", flag->letter);
        snprintf(term, sizeof(term), "%s--%s%s%s", letter, flag->name, flag->value_name ? " " : "",
                 flag->value_name ? flag->value_name : "");
        help_row_print(term, flag->help, OPTION_INDENT);
    }
}

static void print_section(const struct tw_plugin *plugin)
{
    if (!plugin || !plugin->option_count)
        return;
    printf("\nOptions of the %s %s:\n", plugin->name, role_word(plugin->role));
    help_row_print_options(plugin);
}

static void print_source_sections(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    const char *backend = arguments_value(arguments, FLAG_BACKEND), *name;
    const char *parser = arguments_value(arguments, FLAG_PARSER);
    bool reads = parser || arguments_have(arguments, FLAG_INPUT);

    for (size_t i = 0; (name = tw_pipeline_plugin_name(pipeline, TW_ROLE_BACKEND, i)); i++) {
        const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, TW_ROLE_BACKEND, name);

        if (plugin && (backend || !reads) &&
            (strcmp(name, arguments_backend(arguments, arguments->sink)) == 0 ||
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
    const char *name;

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
    for (int index = 0; arguments_find(arguments, FLAG_TRANSFORM, &index, &name);)
        print_section(tw_pipeline_find_plugin(pipeline, TW_ROLE_TRANSFORM, name));
    print_own_flags();
    puts("\nA plugin's --KEY is also --PLUGIN.KEY. 'tracewire plugins NAME' shows any plugin's.");
}
