#include "runtime/redact/walk.h"

#include "runtime/redact/command_line.h"
#include "runtime/redact/scan.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/buffer.h>

enum place { IN_MAP, IN_TRACE_FIELDS, IN_ENVIRONMENT, IN_LIST };

/* In place of a place, for the hash of a variable whose value is hidden by its name. */
#define WHOLLY_SECRET (IN_LIST + 1)

/* Fields that hold our own words, which a short password could equal by chance. */
#define OWN_WORDS                                                                                  \
    "syscall clock op plugin file_type protocol on lost_kind hidden_by collected filtered sha256 " \
    "previous_sha256"

static bool get_text(const struct tw_value *value, struct slice *text)
{
    size_t length;

    if (tw_value_text(value, &text->start, &length) >= TW_ERROR)
        return false;
    text->end = text->start + length;
    return true;
}

static bool is_cut(const struct tw_value *value)
{
    return value->state == TW_PARTIAL || value->reason_size;
}

static bool is_own_word(const struct tw_value *field, struct slice text)
{
    return slice_length(text) <= 64 &&
           slice_is_in((struct slice){field->key, field->key + field->key_length}, OWN_WORDS) &&
           slice_has_only(text, SMALL DIGITS "_-");
}

static void walk_member(struct finder *finder, const struct tw_value *member, struct slice text,
                        enum place place)
{
    struct slice key = {member->key, member->key + member->key_length};
    size_t found = finder->secrets.count;

    /* A pattern such as * is not meant for the names of our own fields. */
    if (finder_has_pattern_for(finder, key) ? place == IN_TRACE_FIELDS
                                            : finder_is_secret(finder, key, text))
        finder_hide(finder, text);
    scan_text(finder, (struct text){text, TEXT_PROSE});
    scan_copies(finder, text, text.start, is_cut(member));
    if (finder->secrets.count > found && is_own_word(member, text))
        finder->secrets.count = found;
}

/* The name in PASSWORD=PASSWORD is no copy. */
static void walk_variable(struct finder *finder, const struct tw_value *entry, struct slice text)
{
    const char *equals = memchr(text.start, '=', slice_length(text));
    struct slice value = slice_from(text, equals ? equals + 1 : text.start);
    uint64_t hash = walk_hash(finder, entry, WHOLLY_SECRET);

    if (finder_recalls(finder, hash) || scan_variable(finder, text)) {
        finder_note(finder, value);
        finder_memorize(finder, hash);
    } else {
        scan_copies(finder, text, value.start, is_cut(entry));
    }
}

static enum text_kind kind_of_argument(const struct command_line *line, struct slice word)
{
    if (!memchr(word.start, ' ', slice_length(word)) || *word.start == '-')
        return command_line_expects_script(line) && slice_has(word, ";&|") ? TEXT_SCRIPT
                                                                           : TEXT_ARGUMENT;
    return command_line_expects_script(line) || slice_contains(word, " && ") ||
                   slice_contains(word, " | ")
               ? TEXT_SCRIPT
               : TEXT_ARGUMENT;
}

/* Returns whether the word could say something of those after it. */
static bool walk_argument(struct finder *finder, struct command_line *line,
                          const struct tw_value *argument, struct slice word)
{
    scan_text(finder, (struct text){word, kind_of_argument(line, word)});
    scan_copies(finder, word, word.start, is_cut(argument));
    return command_line_add(finder, line, word);
}

/* Finds a passphrase that the shell has split into arguments. */
static void find_split_copies(struct finder *finder, const struct tw_value *list)
{
    struct tw_buffer joined = {0};
    struct slice word, copy;

    for (const struct tw_value *item = tw_value_first(list); get_text(item, &word);
         item = tw_value_next(item)) {
        tw_buffer_add(&joined, word.start, slice_length(word));
        tw_buffer_add_char(&joined, ' ');
    }
    finder->known.failed |= joined.failed;

    struct slice all = {tw_buffer_string(&joined), NULL};
    const char *at = all.start;
    all.end = all.start + joined.length;
    copy = slice_head(all, 0);
    for (const struct tw_value *item = tw_value_first(list);
         !joined.failed && get_text(item, &word);
         item = tw_value_next(item), at += slice_length(word) + 1) {
        while (copy.start < all.end && (copy.end <= at || !slice_has(copy, " ")))
            copy = known_values_find(&finder->known, all, copy.end, false);
        if (copy.start < at + slice_length(word))
            finder_note(finder, slice_from(slice_head(word, copy.end - at),
                                           word.start + (copy.start > at ? copy.start - at : 0)));
    }
    tw_buffer_finish(&joined);
}

static void walk_items(struct finder *finder, const struct tw_value *parent);

static void walk_item(struct finder *finder, struct command_line *line, const struct tw_value *item,
                      enum place place)
{
    uint64_t hash = walk_hash(finder, item, place);
    size_t found = finder->secrets.count;
    bool is_idle = place != IN_LIST || !command_line_is_waiting(line), matters = false;
    struct slice text;

    if (is_idle && finder_recalls(finder, hash)) {
        if (place == IN_LIST)
            command_line_skip(
                line, (struct slice){value_content(item), value_content(item) + item->length});
        return;
    }
    if (!get_text(item, &text))
        return;
    if (place == IN_LIST)
        matters = walk_argument(finder, line, item, text);
    else if (place == IN_ENVIRONMENT)
        walk_variable(finder, item, text);
    else
        walk_member(finder, item, text, place);
    if (!matters && finder->secrets.count == found)
        finder_memorize(finder, hash);
}

static enum place place_of_items(const struct tw_value *parent)
{
    if (parent->type == TW_TYPE_MAP)
        return strcmp(parent->key, TW_FIELD_FIELDS) == 0 ? IN_TRACE_FIELDS : IN_MAP;
    return strcmp(parent->key, TW_FIELD_ENV) == 0 ? IN_ENVIRONMENT : IN_LIST;
}

static void walk_items(struct finder *finder, const struct tw_value *parent)
{
    enum place place = place_of_items(parent);
    struct command_line line;

    if (place == IN_LIST)
        command_line_init(&line, false);
    for (const struct tw_value *item = value_first(parent); item; item = value_next(item)) {
        if (item->type == TW_TYPE_BYTES)
            walk_item(finder, &line, item, place);
        else if (item->type > TW_TYPE_BYTES)
            walk_items(finder, item);
    }
    if (place == IN_LIST && finder->known.has_words)
        find_split_copies(finder, parent);
}

void walk_field(struct finder *finder, const struct tw_value *field)
{
    if (field->type == TW_TYPE_BYTES)
        walk_item(finder, NULL, field, IN_MAP);
    else if (field->type > TW_TYPE_BYTES)
        walk_items(finder, field);
    if (finder->secrets.count && field->type == TW_TYPE_LIST &&
        is_own_word(field, (struct slice){field->key, field->key}))
        finder->secrets.count = 0;
}
