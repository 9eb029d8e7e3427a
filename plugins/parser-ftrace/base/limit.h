/* Lets a message state a limit from the constant that enforces it. */
#ifndef FTRACE_BASE_LIMIT_H
#define FTRACE_BASE_LIMIT_H

#define MIB(count) ((unsigned)(count) << 20)

/* The argument is a macro that stands for a plain number. */
#define LIMIT_TEXT(count)     "the limit of " LIMIT_DIGITS(count)
#define LIMIT_MIB_TEXT(count) LIMIT_TEXT(count) " MiB"
#define LIMIT_DIGITS(count)   #count

#endif
