/* The text of an expression or a path as it is being read, and the mistakes in it. */
#ifndef TW_SCANNER_H
#define TW_SCANNER_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/select.h>

struct scanner {
    const char *text;
    const char *at;
    struct tw_syntax_error *error; /* may be NULL */
};

/* Fails if the text is over the limit. */
int scanner_init(struct scanner *scanner, const char *text, struct tw_syntax_error *error);

/* Notes a mistake at that place in the text, and returns -EINVAL. */
int scanner_fail(const struct scanner *scanner, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets errno for a caller of the public functions, and explains -ENOMEM. */
void scanner_report(const struct scanner *scanner, int result);

/* The bytes of the blank that starts there, or 0. A pasted no-break space is one too. */
size_t scanner_blank_length(const char *at);

/* Moves past blanks, and returns the place after them. */
const char *scanner_skip_blanks(struct scanner *scanner);

/* Moves past blanks and then, if it comes next, past the token. */
bool scanner_accept(struct scanner *scanner, const char *token);

/* Appends the content of the quoted string that starts here. */
int scanner_read_quoted(struct scanner *scanner, struct tw_buffer *content);

#endif
