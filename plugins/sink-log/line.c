#include "line.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/scan.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

static inline void add_value(struct line *line, const struct tw_value *value)
{
    tw_describe_value_in_hex(&line->text, value,
                             line->prefers_hex ? LINE_FIRST_ADDRESS : UINT64_MAX);
}

void line_add_value(struct line *line, const char *style, const struct tw_value *value)
{
    if (!line->color) {
        add_value(line, value);
        return;
    }
    if (tw_value_state(value) != TW_OK)
        style = STYLE_DOUBT;
    if (style)
        line_style(line, style);
    add_value(line, value);
    if (style)
        line_style(line, STYLE_PLAIN);
}

void line_add_text(struct line *line, const char *style, const struct tw_value *value)
{
    const char *data;
    size_t length;
    int state = tw_value_text(value, &data, &length);

    if (state >= TW_ERROR) {
        line_add_value(line, style, value);
        return;
    }
    if (style)
        line_style(line, style);
    tw_text_escape(&line->text, data, length);
    if (style)
        line_style(line, STYLE_PLAIN);
    if (state != TW_OK) {
        line_style(line, STYLE_DOUBT);
        tw_describe_flaw(&line->text, value);
        line_style(line, STYLE_PLAIN);
    }
}

void line_add_state(struct line *line, const struct tw_value *value)
{
    if (tw_value_state(value) == TW_OK)
        return;
    line_style(line, STYLE_DOUBT);
    tw_describe_state(&line->text, value);
    line_style(line, STYLE_PLAIN);
}

void line_add_key_text(struct line *line, const char *key, size_t length)
{
    struct tw_buffer *out = &line->text;
    char *end = line->color ? NULL : tw_buffer_reserve(out, length + 2);

    if (end && tw_scan_copy(end + 1, key, length, tw_scan_unprintable)) {
        end[0] = ' ';
        end[length + 1] = '=';
        out->length += length + 2;
        return;
    }
    tw_buffer_add_char(out, ' ');
    line_style(line, STYLE_FAINT);
    tw_text_escape(out, key, length);
    tw_buffer_add_char(out, '=');
    line_style(line, STYLE_PLAIN);
}

const char *line_add_key(struct line *line, const struct tw_value *item)
{
    size_t length;
    const char *key = tw_value_key(item, &length);

    line_add_key_text(line, key, length);
    return key;
}

void line_add_fields(struct line *line, const struct tw_value *map)
{
    struct tw_buffer *out = &line->text;

    if (!map)
        return;
    if (tw_value_type(map) != TW_TYPE_MAP) {
        tw_buffer_add_char(out, ' ');
        line_add_value(line, NULL, map);
        return;
    }
    for (const struct tw_value *item = tw_value_first(map); item; item = tw_value_next(item)) {
        line_add_key(line, item);
        line_add_value(line, NULL, item);
    }
    if (tw_value_state(map) != TW_OK) {
        tw_buffer_add_char(out, ' ');
        line_add_state(line, map);
    }
}

static void add_local_time(struct tw_buffer *out, const struct tm *day, struct line_time time)
{
    if (time.form != TIME_AS_TIME_OF_DAY)
        tw_buffer_printf(out, "%04d-%02d-%02d%c", day->tm_year + 1900, day->tm_mon + 1,
                         day->tm_mday, time.form == TIME_AS_ISO ? 'T' : ' ');
    tw_buffer_printf(out, "%02d:%02d:%02d", day->tm_hour, day->tm_min, day->tm_sec);
}

void line_add_time(struct line *line, struct line_time time, size_t width, bool with_nanoseconds)
{
    uint64_t amount = time.ns < 0 ? -(uint64_t)time.ns : (uint64_t)time.ns;
    uint64_t fraction = amount % TW_SECOND;
    struct tm day;

    if (!time.is_known) {
        tw_buffer_add_char(&line->text, '?');
        return;
    }

    bool is_local =
        time.form != TIME_AS_SECONDS && localtime_r(&(time_t){(time_t)(amount / TW_SECOND)}, &day);
    if (is_local)
        add_local_time(&line->text, &day, time);
    else if (time.ns < 0)
        tw_buffer_printf(&line->text, "%*s%" PRIu64, width > 1 ? (int)width - 1 : 1, "-",
                         amount / TW_SECOND);
    else
        tw_buffer_add_padded(&line->text, amount / TW_SECOND, width, ' ');
    tw_buffer_add_char(&line->text, '.');
    if (with_nanoseconds)
        tw_buffer_add_padded(&line->text, fraction, 9, '0');
    else
        tw_buffer_add_padded(&line->text, fraction / 1000, 6, '0');
    if (is_local && time.form == TIME_AS_ISO)
        tw_buffer_printf(&line->text, "%c%02ld:%02ld", day.tm_gmtoff < 0 ? '-' : '+',
                         labs(day.tm_gmtoff) / 3600, labs(day.tm_gmtoff) / 60 % 60);
}
