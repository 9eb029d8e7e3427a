#include "select/scanner.h"

#include "support/error.h"

#include <errno.h>
#include <stdio.h>

int scanner_init(struct scanner *scanner, const char *text, struct tw_syntax_error *error)
{
    *scanner = (struct scanner){.text = text, .at = text, .error = error};
    if (strnlen(text, TW_EXPRESSION_MAX_LENGTH + 1) <= TW_EXPRESSION_MAX_LENGTH)
        return 0;
    return scanner_fail(scanner, text + TW_EXPRESSION_MAX_LENGTH,
                        "it is longer than the limit of %d bytes", TW_EXPRESSION_MAX_LENGTH);
}

int scanner_fail(const struct scanner *scanner, const char *place, const char *format, ...)
{
    struct error escaped = {0};
    va_list arguments;

    if (!scanner->error)
        return -EINVAL;
    va_start(arguments, format);
    error_set_list(&escaped, 0, format, arguments);
    va_end(arguments);
    scanner->error->offset = place - scanner->text;
    snprintf(scanner->error->message, sizeof(scanner->error->message), "%.*s",
             (int)sizeof(scanner->error->message) - 1, escaped.text);
    return -EINVAL;
}

void scanner_report(const struct scanner *scanner, int result)
{
    if (result == -ENOMEM)
        scanner_fail(scanner, scanner->text, "out of memory");
    errno = -result;
}

size_t scanner_blank_length(const char *at)
{
    return strncmp(at, "\xc2\xa0", 2) == 0 ? 2 : *at && strchr(" \t\r\n", *at);
}

const char *scanner_skip_blanks(struct scanner *scanner)
{
    for (size_t length; (length = scanner_blank_length(scanner->at));)
        scanner->at += length;
    return scanner->at;
}

bool scanner_accept(struct scanner *scanner, const char *token)
{
    if (strncmp(scanner_skip_blanks(scanner), token, strlen(token)) != 0)
        return false;
    scanner->at += strlen(token);
    return true;
}

/* As in a shell: only between double quotes does a backslash escape, and only \" and \\. */
int scanner_read_quoted(struct scanner *scanner, struct tw_buffer *content)
{
    const char *start = scanner->at, *at = start + 1;

    for (; *at != *start; at++) {
        if (!*at)
            return scanner_fail(scanner, start, "this quote is never closed");
        if (*start == '"' && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
            at++;
        tw_buffer_add_char(content, *at);
    }
    scanner->at = at + 1;
    return 0;
}
