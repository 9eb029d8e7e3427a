#include "usage_error.h"

#include <stdarg.h>
#include <stdio.h>

int usage_error(const char *format, ...)
{
    char text[1024], safe[4 * sizeof(text)];
    size_t length = 0;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    for (const unsigned char *each = (const unsigned char *)text; *each; each++)
        length += sprintf(safe + length, *each < ' ' || *each > '~' ? "\\x%02x" : "%c", *each);
    fprintf(stderr, "tracewire: %.*s\n", (int)length, safe);
    return TW_EXIT_FAILURE;
}

int pipeline_error(const struct tw_pipeline *pipeline)
{
    fprintf(stderr, "tracewire: %s\n", tw_pipeline_error(pipeline));
    return TW_EXIT_FAILURE;
}
