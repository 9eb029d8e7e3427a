#include "usage_error.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static void print_line(const char *prefix, const char *format,
                                                             va_list arguments)
{
    char text[1024], safe[4 * sizeof(text)];
    size_t length = 0;

    vsnprintf(text, sizeof(text), format, arguments);
    for (const unsigned char *each = (const unsigned char *)text; *each; each++)
        length += sprintf(safe + length, *each < ' ' || *each > '~' ? "\\x%02x" : "%c", *each);
    fprintf(stderr, "tracewire: %s%.*s\n", prefix, (int)length, safe);
}

int usage_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    return TW_EXIT_FAILURE;
}

void usage_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

int pipeline_error(const struct tw_pipeline *pipeline)
{
    fprintf(stderr, "tracewire: %s\n", tw_pipeline_error(pipeline));
    return TW_EXIT_FAILURE;
}
