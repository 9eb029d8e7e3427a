#include "exec_cases.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int ledger = -1;

void ledger_open(const char *path)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    /* Out of the way of the descriptors that cases look at, a closed stdin among them. */
    ledger = fcntl(fd, F_DUPFD_CLOEXEC, 20);
    MUST(ledger >= 0);
    close(fd);
}

void ledger_note(const char *key, long value)
{
    char line[128];
    int length = snprintf(line, sizeof line, "{\"pid\": %d, \"tid\": %d, \"%s\": %ld}\n", getpid(),
                          gettid(), key, value);
    MUST(write(ledger, line, (size_t)length) == length);
}

static void put_string(FILE *stream, const char *string)
{
    putc('"', stream);
    for (const unsigned char *byte = (const void *)string; *byte; byte++) {
        putc_unlocked("0123456789abcdef"[*byte >> 4], stream);
        putc_unlocked("0123456789abcdef"[*byte & 15], stream);
    }
    putc('"', stream);
}

static void put_list(FILE *stream, const char *key, const char *const *list)
{
    fprintf(stream, ", \"%s\": [", key);
    for (; list && *list; list++) {
        put_string(stream, *list);
        fputs(list[1] ? ", " : "", stream);
    }
    putc(']', stream);
}

void ledger_exec(const char *filename, const char *const *argv, const char *const *env)
{
    char *line = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&line, &length);
    MUST(stream != NULL);
    fprintf(stream, "{\"pid\": %d, \"tid\": %d, \"filename\": ", getpid(), gettid());
    put_string(stream, filename);
    put_list(stream, "argv", argv);
    put_list(stream, "env", env);
    fputs("}\n", stream);
    MUST(fclose(stream) == 0 && write(ledger, line, length) == (ssize_t)length);
    free(line);
}
