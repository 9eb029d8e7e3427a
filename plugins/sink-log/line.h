/* A line of the log while it is put together, in colour or not. */
#ifndef SINK_LOG_LINE_H
#define SINK_LOG_LINE_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/value.h>

#define STYLE_PLAIN   "\033[0m"
#define STYLE_NAME    "\033[1m"
#define STYLE_FAINT   "\033[2m"
#define STYLE_BAD     "\033[31m"
#define STYLE_GOOD    "\033[32m"
#define STYLE_CHANGED "\033[33m"
#define STYLE_PLACE   "\033[34m"
#define STYLE_DOUBT   "\033[35m"
#define STYLE_TASK    "\033[36m"

/* Above every pid, descriptor and everyday size. */
#define LINE_FIRST_ADDRESS ((uint64_t)1 << 24)

struct line {
    struct tw_buffer text;
    bool color;
    bool prefers_hex; /* large numbers are most likely addresses or flags */
};

/* Styles add up until STYLE_PLAIN. */
static inline void line_style(struct line *line, const char *style)
{
    if (line->color)
        tw_buffer_add_string(&line->text, style);
}

/* Adds the program's own words in a style. */
static inline void line_add(struct line *line, const char *style, const char *words)
{
    line_style(line, style);
    tw_buffer_add_string(&line->text, words);
    line_style(line, STYLE_PLAIN);
}

/*
 * Adds a value with its state, bytes as a shell word. One that is not ok has a style of its own.
 * `style` may be NULL.
 */
void line_add_value(struct line *line, const char *style, const struct tw_value *value);

/* The same, but bytes are only escaped: for names and sentences. */
void line_add_text(struct line *line, const char *style, const struct tw_value *value);

/* Adds only the state, if it is not ok. */
void line_add_state(struct line *line, const struct tw_value *value);

/* Adds " key=" for an item of a map, and returns the key. */
const char *line_add_key(struct line *line, const struct tw_value *item);
void line_add_key_text(struct line *line, const char *key, size_t length);

/* Adds " key=value" for each item of a map. */
void line_add_fields(struct line *line, const struct tw_value *map);

/* A message's time, as it is to be shown. */
struct line_time {
    int64_t ns;
    bool is_known;
    enum {
        TIME_AS_SECONDS,
        TIME_AS_TIME_OF_DAY,
        TIME_AS_DATE,
        TIME_AS_ISO
    } form; /* all but the first count from 1970 */
};

/*
 * Adds a local time, or seconds with spaces before them up to `width` whole digits. Either has 6
 * or 9 decimals. An unknown time is "?".
 */
void line_add_time(struct line *line, struct line_time time, size_t width, bool with_nanoseconds);

#endif
