/* The one line that tells a user what went wrong, and where. */
#ifndef TW_ERROR_H
#define TW_ERROR_H

#include <stdarg.h>
#include <stddef.h>

/* A place in a pipeline file. With no file, it is the command line. */
struct place {
    const char *file;
    unsigned line;
    unsigned column;
};

#define ERROR_SIZE 1024

struct error {
    struct place place; /* put before the next text */
    char text[ERROR_SIZE];
};

/* Sets the text, made safe for a terminal, and returns `code`. */
int error_set(struct error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
int error_set_list(struct error *error, int code, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Returns -ENOMEM. */
int error_no_memory(struct error *error);

/* Says that `name` is not among `valid`, which ends in NULL, and what was probably meant. -EINVAL.
 */
int error_unknown(struct error *error, const char *what, const char *name,
                  const char *const *valid);

#endif
