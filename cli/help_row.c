#include "help_row.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 80

void help_row_print(const char *term, const char *text, int indent)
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

void help_row_spell_option(const struct tw_option *option, char *out, size_t size)
{
    if (option->type == TW_OPTION_BOOL)
        snprintf(out, size, "--%s%s", is_on_by_default(option) ? "no-" : "", option->name);
    else
        snprintf(out, size, "--%s %s", option->name,
                 option->value_name ? option->value_name : "VALUE");
}

void help_row_print_options(const struct tw_plugin *plugin)
{
    for (size_t i = 0; i < plugin->option_count; i++) {
        const struct tw_option *option = &plugin->options[i];
        char term[256], text[1024];

        help_row_spell_option(option, term, sizeof(term));
        if (is_on_by_default(option)) {
            snprintf(term, sizeof(term), "--[no-]%s", option->name);
            snprintf(text, sizeof(text), "%s On by default.", option->help);
        } else if (option->default_value && *option->default_value &&
                   option->type != TW_OPTION_BOOL) {
            snprintf(text, sizeof(text), "%s Default: %s.", option->help, option->default_value);
        } else {
            snprintf(text, sizeof(text), "%s", option->help);
        }
        help_row_print(term, text, OPTION_INDENT);
    }
}
