#include "contents/excerpt.h"

#include <tracewire/names.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_CONTENT (256 << 20)

/* On either side of an offset: the bytes that are shown, and those in which secrets are sought. */
#define SHOWN_TEXT   48
#define SHOWN_BINARY 4
#define SEARCHED     8192

/* Our own variables teach the redactor the secrets of a CI job that also made the recordings. */
static const struct tw_message *build_own_exec(struct tw_builder *builder)
{
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_list(builder, TW_FIELD_ENV);
    for (char **entry = environ; *entry; entry++)
        tw_build_string(builder, NULL, *entry);
    tw_build_close(builder);
    return tw_build_finish(builder);
}

/* Takes the message over. NULL without memory. */
static const struct tw_message *redact(struct excerpts *excerpts, const struct tw_message *message)
{
    const struct tw_message *redacted =
        message ? tw_redactor_apply(excerpts->redactor, message) : NULL;

    tw_message_unref(message);
    return redacted;
}

int excerpts_init(struct excerpts *excerpts, const struct tw_value *folders, bool hides_secrets)
{
    *excerpts = (struct excerpts){.folders = folders};
    if (!hides_secrets || !folders)
        return 0;
    if (!(excerpts->builder = tw_builder_create()) ||
        !(excerpts->redactor = tw_redactor_create()) ||
        tw_redactor_add(excerpts->redactor, TW_REDACT_SECRETS) < 0)
        return -ENOMEM;

    const struct tw_message *exec = redact(excerpts, build_own_exec(excerpts->builder));
    tw_message_unref(exec);
    return exec ? 0 : -ENOMEM;
}

void excerpts_finish(struct excerpts *excerpts)
{
    tw_redactor_destroy(excerpts->redactor);
    tw_builder_destroy(excerpts->builder);
}

static bool load_file(const char *path, struct tw_buffer *content)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool is_whole = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_size <= LARGEST_CONTENT &&
                    tw_buffer_reserve(content, status.st_size + 1) &&
                    read(fd, content->data, status.st_size) == status.st_size;

    if (fd >= 0)
        close(fd);
    content->length = is_whole ? status.st_size : 0;
    return is_whole;
}

const char *excerpts_load(const struct excerpts *excerpts, const char *hash,
                          struct tw_buffer *content)
{
    char path[PATH_MAX];
    const char *folder;

    tw_buffer_clear(content);
    /* The hash comes from a recording, which must not be able to name any other file. */
    if (hash[strspn(hash, "0123456789abcdef")] || strlen(hash) != 64)
        return NULL;
    for (const struct tw_value *item = tw_value_first(excerpts->folders); item;
         item = tw_value_next(item)) {
        if (tw_value_bytes(item, &folder, NULL) == TW_OK &&
            snprintf(path, sizeof(path), "%s/%s", folder, hash) < (int)sizeof(path) &&
            load_file(path, content))
            return folder;
    }
    return NULL;
}

/* The text around an offset as error output, with its secrets hidden. NULL without memory. */
static const struct tw_message *redact_around(struct excerpts *excerpts, struct bytes text,
                                              size_t offset)
{
    size_t start = offset - MIN(offset, SEARCHED), length = MIN(text.length - start, 2 * SEARCHED);
    char window[2 * SEARCHED];

    memcpy(window, text.data + start, length);
    for (char *at = window; (at = memchr(at, 0, window + length - at));)
        *at = '\n';
    tw_build_begin(excerpts->builder, TW_CLASS_EVENT, TW_EVENT_STDERR);
    tw_build_bytes(excerpts->builder, TW_FIELD_TEXT, window, length);
    return redact(excerpts, tw_build_finish(excerpts->builder));
}

/* Whether a word could be a password or a token, rather than a name or a path. */
static bool is_code_word(const char *word, size_t length)
{
    size_t digits = 0, letters = 0;

    for (size_t i = 0; i < length; i++) {
        digits += is_digit(word[i]);
        letters += is_letter_or_digit(word[i]) && !is_digit(word[i]);
    }
    return length >= 16 || (length >= 6 && digits && (letters || digits == length));
}

/* How far an excerpt goes from `offset` in a direction: to the end of the line, in whole words. */
static size_t find_end(struct bytes text, size_t offset, int step)
{
    size_t limit = step > 0 ? text.length - offset : offset, taken = 0, binary = 0;

    for (; taken < limit && taken < SEARCHED / 2; taken++) {
        char c = text.data[step > 0 ? offset + taken : offset - taken - 1];

        binary += c != '\t' && (unsigned char)c < ' ';
        if (c == '\n' || binary > SHOWN_BINARY || (taken >= SHOWN_TEXT && !is_word_byte(c)))
            break;
    }
    return step > 0 ? offset + taken : offset - taken;
}

void excerpts_add(struct excerpts *excerpts, struct tw_buffer *out, struct bytes text,
                  size_t offset, enum caution caution)
{
    const struct tw_message *redacted =
        excerpts->redactor ? redact_around(excerpts, text, offset) : NULL;
    struct bytes left = {"", 0};
    size_t end = find_end(text, offset, 1);

    tw_value_text(redacted ? tw_message_get(redacted, TW_FIELD_TEXT) : NULL, &left.data,
                  &left.length);
    for (size_t at = find_end(text, offset, -1), length; at < end; at += MAX(length, 1)) {
        const char *word = text.data + at;

        for (length = 0; at + length < end && is_word_byte(word[length]);)
            length++;

        bool is_difference = at <= offset && offset <= at + length;
        if (length && excerpts->redactor &&
            (!memmem(left.data, left.length, word, length) ||
             (is_difference ? caution == HIDE_THE_DIFFERENCE
                            : caution != HIDE_KNOWN_FORMS && is_code_word(word, length))))
            tw_buffer_add_string(out, TW_REDACTED_MARK);
        else
            tw_buffer_add(out, word, MAX(length, 1));
    }
    tw_message_unref(redacted);
}
