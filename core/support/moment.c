#include "support/moment.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/duration.h>

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define HOUR 3600
#define DAY  (24 * HOUR)

#define NO_MOMENT "is no date such as 2026-03-01, time such as 2026-03-01T14:30, or age such as 2h"

static bool take_word(const char **at, const char *word)
{
    bool found = strncasecmp(*at, word, strlen(word)) == 0;

    *at += found ? strlen(word) : 0;
    return found;
}

/* Takes at least `least` digits and at most `most`. */
static bool take_number(const char **at, int least, int most, int *number)
{
    int count = 0, value = 0;

    while (count < most && isdigit((unsigned char)(*at)[count]))
        value = value * 10 + (*at)[count++] - '0';
    if (count < least)
        return false;
    *at += count;
    *number = value;
    return true;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

/* Leaves today's date if the text starts with a time. */
static bool take_date(const char **at, struct tm *date)
{
    int least = count_digits(*at) == 8 ? 2 : 1;
    char separator[2] = "";

    if (take_word(at, "yesterday")) {
        date->tm_mday--;
        return timegm(date) != -1;
    }
    if (take_word(at, "today") || (*at)[count_digits(*at)] == ':')
        return true;
    if (!take_number(at, 4, 4, &date->tm_year) || (least == 1 && (!**at || !strchr("-/.", **at))))
        return false;
    if (least == 1)
        separator[0] = *(*at)++;
    if (!take_number(at, least, 2, &date->tm_mon) || !take_word(at, separator) ||
        !take_number(at, least, 2, &date->tm_mday))
        return false;
    date->tm_year -= 1900;
    date->tm_mon--;
    return true;
}

static bool take_time(const char **at, struct tm *date, int64_t *fraction)
{
    const char *separator = count_digits(*at) > 2 ? "" : ":";

    if (!take_number(at, 1, 2, &date->tm_hour))
        return false;
    if (take_word(at, separator) && !take_number(at, 2, 2, &date->tm_min))
        return false;
    if (take_word(at, separator) && !take_number(at, 2, 2, &date->tm_sec))
        return !*separator;
    if (take_word(at, ".") || take_word(at, ",")) {
        for (int64_t unit = TW_SECOND / 10; isdigit((unsigned char)**at); unit /= 10)
            *fraction += unit * (*(*at)++ - '0');
    }
    return true;
}

/* Gives the seconds east of Greenwich. */
static bool take_zone(const char **at, long *offset)
{
    bool is_named = take_word(at, "Z") || take_word(at, "UTC") || take_word(at, "GMT");
    int sign = take_word(at, "+") ? 1 : take_word(at, "-") ? -1 : 0, hours = 0, minutes = 0;

    if (sign && (!take_number(at, 1, 2, &hours) ||
                 ((take_word(at, ":") || **at) && !take_number(at, 2, 2, &minutes))))
        return false;
    *offset = sign * (hours * HOUR + minutes * 60L);
    return (is_named || sign) && hours < 24 && minutes < 60;
}

static long offset_at(time_t time)
{
    struct tm local = {0};

    localtime_r(&time, &local);
    return local.tm_gmtoff;
}

/* `clock` is what the local clock shows. A day without a time begins whenever it can. */
static const char *find_local_offset(time_t clock, bool has_time, long *offset)
{
    long before = offset_at(clock - DAY), after = offset_at(clock + DAY);
    bool fits_before = offset_at(clock - before) == before,
         fits_after = offset_at(clock - after) == after;

    *offset = fits_after && !fits_before ? after : before;
    if (!has_time || before == after || fits_before != fits_after)
        return NULL;
    return fits_before ? "is ambiguous, as the clocks went back and showed it twice; add its zone, "
                         "such as +01:00"
                       : "does not exist here, as the clocks went forward past it";
}

static const char *parse_calendar(const char *at, int64_t now, int64_t *moment)
{
    struct tm date, given;
    int64_t fraction = 0;
    const char *flaw = NULL;
    bool has_time;
    time_t clock;
    long offset;

    localtime_r(&(time_t){now / TW_SECOND}, &date);
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    if (!take_date(&at, &date))
        return NO_MOMENT;
    at += strspn(at, " ");
    has_time = take_word(&at, "T") || isdigit((unsigned char)*at);
    if (has_time && !take_time(&at, &date, &fraction))
        return NO_MOMENT;
    at += strspn(at, " ");
    given = date;
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    clock = timegm(&date) + given.tm_hour * HOUR + given.tm_min * 60L + given.tm_sec;
    if (date.tm_mon != given.tm_mon || given.tm_hour > (given.tm_min || given.tm_sec ? 23 : 24) ||
        given.tm_min > 59 || given.tm_sec > 60)
        return "is not in the calendar; the order is year, month, day, and the hours run to 23";
    if (!*at)
        flaw = find_local_offset(clock, has_time, &offset);
    else if (isupper((unsigned char)*at) && toupper((unsigned char)at[strlen(at) - 1]) == 'T' &&
             strcmp(at, "GMT") != 0)
        return "is ambiguous, as zones share their abbreviations; write an offset such as +01:00";
    else if (!take_zone(&at, &offset) || *at)
        return NO_MOMENT;
    if (!flaw && (clock - offset < 0 || clock - offset >= INT64_MAX / TW_SECOND))
        return "is not between 1970 and 2262";
    *moment = flaw ? 0 : (clock - offset) * TW_SECOND + fraction;
    return flaw;
}

const char *moment_parse(const char *text, int64_t now, int64_t *moment)
{
    char word[64];
    size_t length = snprintf(word, sizeof(word), "%s", text + strspn(text, " \t")),
           digits = count_digits(word);
    int64_t age = 0;

    if (length >= sizeof(word))
        return NO_MOMENT;
    while (length && isspace((unsigned char)word[length - 1]))
        word[--length] = '\0';
    if (length > 4 && strcasecmp(word + length - 4, " ago") == 0)
        word[length - 4] = '\0';
    if (digits && digits != 8 && !word[digits])
        return "is ambiguous: an age needs a unit, as in 2h, and a date its month and day";
    if (strcasecmp(word, "now") == 0 || tw_duration_parse(word + (*word == '-'), &age) == 0) {
        *moment = age < now ? now - age : 0;
        return NULL;
    }
    if (digits && digits <= 2 && strchr("/.-", word[digits]) &&
        isdigit((unsigned char)word[digits + 1]))
        return "is ambiguous, as the day or the month may come first; write it as 2026-03-01";
    return parse_calendar(word, now, moment);
}
