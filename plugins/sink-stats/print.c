#include "print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define BAR_WIDTH      32
#define FEW_HISTOGRAMS 3

static const unsigned percentiles[] = {50, 90, 99};

/* The numbers whose magnitude is at least `near` and less than twice that; or 0 alone. */
struct bin {
    double near;
    uint64_t count;
};

static double near_edge(double number)
{
    int exponent;

    frexp(number, &exponent);
    return number == 0 ? 0 : ldexp(number < 0 ? -0.5 : 0.5, exponent);
}

/* Steps through the bins that are not empty. `at` starts at 0. */
static bool next_bin(const struct tw_histogram *values, uint32_t *at, struct bin *bin)
{
    const struct tw_histogram_bucket *buckets = values->buckets.items;

    if (*at == values->buckets.count)
        return false;
    *bin = (struct bin){near_edge(buckets[*at].largest), 0};
    while (*at < values->buckets.count && near_edge(buckets[*at].largest) == bin->near)
        bin->count += buckets[(*at)++].count;
    return true;
}

static bool is_whole(long double number)
{
    return number >= INT64_MIN && number <= UINT64_MAX &&
           number == (number < 0 ? (long double)(int64_t)number : (long double)(uint64_t)number);
}

static void json_number(struct tw_buffer *out, const char *key, long double number)
{
    if (!is_whole(number))
        tw_json_write_real(out, key, number);
    else if (number < 0)
        tw_json_write_int(out, key, number);
    else
        tw_json_write_uint(out, key, number);
}

static void json_values(struct tw_buffer *out, const struct tw_histogram *values)
{
    struct bin bin;
    char key[8];

    json_number(out, "sum", values->sum);
    json_number(out, "min", values->min);
    json_number(out, "max", values->max);
    for (size_t i = 0; i < TW_COUNT_OF(percentiles); i++) {
        snprintf(key, sizeof(key), "p%u", percentiles[i]);
        json_number(out, key, tw_histogram_percentile(values, percentiles[i]));
    }
    tw_json_write_open(out, "histogram", '[');
    for (uint32_t at = 0; next_bin(values, &at, &bin);) {
        tw_json_write_open(out, NULL, '{');
        json_number(out, "from", bin.near);
        json_number(out, "to", 2 * (long double)bin.near);
        tw_json_write_uint(out, "count", bin.count);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

void print_json(struct tw_report *report, const struct groups *groups)
{
    struct tw_buffer *out = &report->out;

    tw_json_write_open(out, "by", '[');
    for (uint32_t i = 0; i < groups->key_count; i++)
        tw_json_write_string(out, NULL, groups->keys[i].text);
    tw_json_write_close(out, ']');
    if (groups->value.path)
        tw_json_write_string(out, "value", groups->value.text);
    tw_json_write_open(out, "groups", '[');
    for (uint32_t i = 0; i < tw_report_limit(report, groups->list.count); i++) {
        const struct group *group = &groups->list.items[i];
        const char *labels = group->json + strlen(group->json) + 1;

        tw_json_write_open(out, NULL, '{');
        tw_buffer_printf(out, "\"key\":%s%s%s", group->json, *labels ? ",\"labels\":" : "", labels);
        tw_json_write_uint(out, "count", group->count);
        if (groups->value.path)
            json_values(out, &group->values);
        tw_json_write_close(out, '}');
    }
    tw_json_write_close(out, ']');
}

static struct tw_description describe(const struct groups *groups, long double number)
{
    const char *unit = strrchr(groups->value.text, '_');
    bool is_duration = strcmp(groups->value.text, "time") == 0 || (unit && !strcmp(unit, "_ns"));
    struct tw_description words;

    if (is_duration && number >= 0 && number < INT64_MAX)
        return tw_describe_duration(number);
    snprintf(words.text, sizeof(words.text), is_whole(number) ? "%.0Lf" : "%.6Lg", number);
    return words;
}

static void add_bar(struct tw_report *report, uint64_t count, uint64_t most)
{
    tw_report_style(report, TW_STYLE_ADDED);
    tw_buffer_add_repeated(&report->out, '#', (count * BAR_WIDTH + most - 1) / most);
    tw_report_style(report, TW_STYLE_PLAIN);
}

static void add_bin(struct tw_report *report, const struct groups *groups, struct bin bin,
                    uint64_t most)
{
    struct tw_description near = describe(groups, bin.near), far = describe(groups, 2 * bin.near);

    if (bin.near == 0)
        tw_report_say(report, TW_STYLE_PLAIN, "0");
    else if (bin.near < 0)
        tw_report_say(report, TW_STYLE_PLAIN, "(%s, %s]", far.text, near.text);
    else
        tw_report_say(report, TW_STYLE_PLAIN, "[%s, %s)", near.text, far.text);
    tw_report_say(report, TW_STYLE_PLAIN, "\t%" PRIu64 "\t", bin.count);
    add_bar(report, bin.count, most);
    tw_buffer_add_char(&report->out, '\n');
}

static void add_histogram(struct tw_report *report, const struct groups *groups,
                          const struct tw_histogram *values)
{
    uint64_t most = 1;
    double before = 0;
    struct bin bin;

    for (uint32_t at = 0; next_bin(values, &at, &bin);)
        most = bin.count > most ? bin.count : most;
    tw_report_table(report, "  >range\t>count\t");
    for (uint32_t at = 0; next_bin(values, &at, &bin); before = bin.near) {
        if (before > 0 && bin.near == 4 * before)
            add_bin(report, groups, (struct bin){2 * before, 0}, most);
        else if (before > 0 && bin.near > 4 * before)
            tw_report_say(report, TW_STYLE_PLAIN, "...\t0\t\n");
        add_bin(report, groups, bin, most);
    }
    tw_report_close(report);
}

/* The words are escaped already, which doing it again does not change. */
static void add_keys(struct tw_report *report, const struct groups *groups,
                     const struct group *group, char separator)
{
    const char *word = group->words;

    for (uint32_t k = 0; k < groups->key_count; k++, word += strlen(word) + 1) {
        tw_buffer_add_char(&report->out, separator);
        tw_report_traced(report, word, strlen(word));
    }
}

static void add_row(struct tw_report *report, const struct groups *groups,
                    const struct group *group)
{
    const struct tw_histogram *values = &group->values;
    struct tw_buffer *out = &report->out;

    tw_buffer_add_uint(out, group->count);
    if (groups->value.path) {
        tw_buffer_printf(out, "\t%s\t%s", describe(groups, values->sum).text,
                         describe(groups, values->min).text);
        for (size_t i = 0; i < TW_COUNT_OF(percentiles); i++)
            tw_buffer_printf(
                out, "\t%s",
                describe(groups, tw_histogram_percentile(values, percentiles[i])).text);
        tw_buffer_printf(out, "\t%s", describe(groups, values->max).text);
    }
    add_keys(report, groups, group, '\t');
    if (!groups->value.path) {
        tw_buffer_add_char(out, '\t');
        add_bar(report, group->count, groups->list.items[0].count);
    }
    tw_buffer_add_char(out, '\n');
}

static void add_table(struct tw_report *report, const struct groups *groups, uint32_t shown)
{
    struct tw_buffer columns = {0};

    tw_buffer_add_string(&columns, "  >count");
    if (groups->value.path)
        tw_buffer_add_string(&columns, "\t>sum\t>min\t>median\t>p90\t>p99\t>max");
    for (uint32_t k = 0; k < groups->key_count; k++)
        tw_buffer_printf(&columns, "\t%s", groups->keys[k].text);
    tw_buffer_add_string(&columns, groups->value.path ? "" : "\t");
    tw_buffer_add_char(&report->out, '\n');
    tw_report_table(report, tw_buffer_string(&columns));
    report->out.failed |= columns.failed;
    tw_buffer_finish(&columns);
    for (uint32_t i = 0; i < shown; i++)
        add_row(report, groups, &groups->list.items[i]);
    tw_report_close(report);
    tw_report_more(report, 2, groups->list.count);
}

void print_text(struct tw_report *report, const struct groups *groups, bool every_histogram)
{
    uint32_t shown = tw_report_limit(report, groups->list.count);

    if (shown > 0)
        add_table(report, groups, shown);
    if (shown == 0 || !groups->value.path)
        return;
    if (groups->list.count > FEW_HISTOGRAMS && !every_histogram) {
        tw_report_heading(report, "%s in all groups", groups->value.text);
        add_histogram(report, groups, &groups->all_values);
        return;
    }
    for (uint32_t i = 0; i < shown; i++) {
        tw_report_say(report, TW_STYLE_STRONG, "\n%s%s", groups->value.text,
                      groups->key_count ? " for" : "");
        add_keys(report, groups, &groups->list.items[i], ' ');
        tw_buffer_add_char(&report->out, '\n');
        add_histogram(report, groups, &groups->list.items[i].values);
    }
}
