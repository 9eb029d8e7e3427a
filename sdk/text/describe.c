#include <tracewire/sdk/text/describe.h>

#include <tracewire/names.h>
#include <tracewire/sdk/text/text.h>

#include <asm/fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_ERRNO 4095

__attribute__((format(printf, 1, 2))) static struct tw_description describe(const char *format, ...)
{
    struct tw_description description;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(description.text, sizeof(description.text), format, arguments);
    va_end(arguments);
    return description;
}

struct tw_description tw_describe_errno(int64_t error)
{
    uint64_t number = error < 0 ? -(uint64_t)error : (uint64_t)error;
    const char *name = number > 0 && number <= MAX_ERRNO ? strerrorname_np((int)number) : NULL;

    return name ? describe("%s", name) : describe("errno %" PRIu64, number);
}

struct tw_description tw_describe_signal(int64_t signal_number)
{
    const char *name = NULL;

    if (signal_number == SIGRTMIN)
        return describe("SIGRTMIN");
    if (signal_number > SIGRTMIN && signal_number <= SIGRTMAX)
        return describe("SIGRTMIN+%" PRId64, signal_number - SIGRTMIN);
    if (signal_number > 0 && signal_number < SIGRTMIN)
        name = sigabbrev_np((int)signal_number);
    return name ? describe("SIG%s", name) : describe("signal %" PRId64, signal_number);
}

/* Three digits or so, with a point in any locale. It cuts the rest off rather than rounding. */
static struct tw_description describe_scaled(const char *sign, uint64_t amount, uint64_t scale,
                                             const char *unit)
{
    uint64_t whole = amount / scale;
    unsigned hundredths = (unsigned)(amount % scale * 100 / scale);

    if (scale == 1 || whole >= 100)
        return describe("%s%" PRIu64 " %s", sign, whole, unit);
    if (whole >= 10)
        return describe("%s%" PRIu64 ".%u %s", sign, whole, hundredths / 10, unit);
    return describe("%s%" PRIu64 ".%02u %s", sign, whole, hundredths, unit);
}

struct tw_description tw_describe_duration(int64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *sign = nanoseconds < 0 ? "-" : "";
    uint64_t amount = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    uint64_t seconds = amount / 1000000000;
    uint64_t scale = 1;
    size_t unit = 0;

    if (seconds >= 3600)
        return describe("%s%" PRIu64 "h %02" PRIu64 "m", sign, seconds / 3600, seconds / 60 % 60);
    if (seconds >= 60)
        return describe("%s%" PRIu64 "m %02" PRIu64 "s", sign, seconds / 60, seconds % 60);
    for (; unit < 3 && amount / scale >= 1000; unit++)
        scale *= 1000;
    return describe_scaled(sign, amount, scale, units[unit]);
}

struct tw_description tw_describe_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    uint64_t scale = 1;
    size_t unit = 0;

    for (; unit < 4 && bytes / scale >= 1024; unit++)
        scale *= 1024;
    return describe_scaled("", bytes, scale, units[unit]);
}

struct tw_description tw_describe_open_flags(uint64_t flags)
{
    static const char *const modes[] = {"O_RDONLY", "O_WRONLY", "O_RDWR", "O_ACCMODE"};
    /* A flag that includes another comes before it. */
    static const struct {
        uint64_t bits;
        const char *name;
    } names[] = {
        {O_CREAT, "O_CREAT"},         {O_EXCL, "O_EXCL"},         {O_NOCTTY, "O_NOCTTY"},
        {O_TRUNC, "O_TRUNC"},         {O_APPEND, "O_APPEND"},     {O_NONBLOCK, "O_NONBLOCK"},
        {O_SYNC, "O_SYNC"},           {O_DSYNC, "O_DSYNC"},       {FASYNC, "O_ASYNC"},
        {O_DIRECT, "O_DIRECT"},       {O_TMPFILE, "O_TMPFILE"},   {O_PATH, "O_PATH"},
        {O_DIRECTORY, "O_DIRECTORY"}, {O_NOFOLLOW, "O_NOFOLLOW"}, {O_NOATIME, "O_NOATIME"},
        {O_CLOEXEC, "O_CLOEXEC"},
    };
    struct tw_description words = describe("%s", modes[flags & O_ACCMODE]);

    flags &= ~(uint64_t)(O_ACCMODE | O_LARGEFILE);
    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
        if ((flags & names[i].bits) == names[i].bits) {
            words = describe("%s|%s", words.text, names[i].name);
            flags &= ~names[i].bits;
        }
    }
    return flags ? describe("%s|%#" PRIx64, words.text, flags) : words;
}

struct tw_description tw_describe_ending(const struct tw_message *message)
{
    int64_t number;

    if (tw_value_int(tw_message_get(message, TW_FIELD_SIGNAL), &number) == TW_OK)
        return describe("killed by %s", tw_describe_signal(number).text);
    if (tw_value_int(tw_message_get(message, TW_FIELD_EXIT_CODE), &number) == TW_OK)
        return describe("exited with %" PRId64, number);
    return describe("ended");
}

static void describe_flaw(struct tw_buffer *out, const char *label, const char *reason)
{
    tw_buffer_printf(out, "<%s%s", label, *reason ? ": " : "");
    tw_text_escape(out, reason, strlen(reason));
    tw_buffer_add_char(out, '>');
}

void tw_describe_flaw(struct tw_buffer *out, const struct tw_value *value)
{
    int state = tw_value_state(value);
    const char *reason = tw_value_reason(value);

    if (state == TW_REDACTED && tw_value_type(value) != TW_TYPE_BYTES)
        tw_buffer_add_string(out, TW_REDACTED_MARK);
    if (state == TW_PARTIAL || (state == TW_REDACTED && *reason))
        describe_flaw(out, "partial", reason);
    else if (state == TW_ERROR)
        describe_flaw(out, "unreadable", reason);
    else if (state == TW_ABSENT)
        describe_flaw(out, "not collected", "");
}

void tw_describe_state(struct tw_buffer *out, const struct tw_value *value)
{
    const char *text;
    size_t before, length;

    if (tw_value_bytes(value, &text, &before) == TW_REDACTED) {
        tw_value_text(value, &text, &length);
        tw_text_escape(out, text + before, length - before);
    }
    tw_describe_flaw(out, value);
}

void tw_describe_redacted_word(struct tw_buffer *out, const char *text, size_t length)
{
    for (const char *end = text + length, *mark; text < end;) {
        mark = memmem(text, end - text, TW_REDACTED_MARK, strlen(TW_REDACTED_MARK));
        if (mark != text)
            tw_text_quote(out, text, (mark ? mark : end) - text);
        if (!mark)
            return;
        tw_buffer_add_string(out, TW_REDACTED_MARK);
        text = mark + strlen(TW_REDACTED_MARK);
    }
}

static void describe_items(struct tw_buffer *out, const struct tw_value *value, bool with_keys,
                           uint64_t first_hex)
{
    const struct tw_value *first = tw_value_first(value);

    tw_buffer_add_char(out, with_keys ? '{' : '[');
    for (const struct tw_value *item = first; item; item = tw_value_next(item)) {
        if (item != first)
            tw_buffer_add_string(out, ", ");
        if (with_keys) {
            size_t length;
            const char *key = tw_value_key(item, &length);

            tw_text_quote(out, key, length);
            tw_buffer_add_char(out, '=');
        }
        tw_describe_value_in_hex(out, item, first_hex);
    }
    tw_buffer_add_char(out, with_keys ? '}' : ']');
}

static void add_hex_number(struct tw_buffer *out, uint64_t number)
{
    tw_buffer_add_string(out, "0x");
    tw_buffer_add_hex(out, number);
}

/* Adds what a value holds, if anything, and returns its state. */
static int describe_content(struct tw_buffer *out, const struct tw_value *value, uint64_t first_hex)
{
    int type = tw_value_type(value);
    int state;
    const char *data;
    size_t length;
    int64_t number;
    uint64_t large;
    double real;
    int truth;

    switch (type) {
    case TW_TYPE_BOOL:
        if ((state = tw_value_bool(value, &truth)) < TW_ERROR)
            tw_buffer_add_string(out, truth ? "true" : "false");
        break;
    case TW_TYPE_INT:
        if ((state = tw_value_int(value, &number)) >= TW_ERROR)
            break;
        if (number >= 0 && (uint64_t)number >= first_hex)
            add_hex_number(out, (uint64_t)number);
        else
            tw_buffer_add_int(out, number);
        break;
    case TW_TYPE_UINT:
        if ((state = tw_value_uint(value, &large)) < TW_ERROR)
            add_hex_number(out, large);
        break;
    case TW_TYPE_REAL:
        if ((state = tw_value_real(value, &real)) < TW_ERROR)
            tw_buffer_add_real(out, real);
        break;
    case TW_TYPE_BYTES:
        if ((state = tw_value_text(value, &data, &length)) == TW_REDACTED)
            tw_describe_redacted_word(out, data, length);
        else if (state < TW_ERROR)
            tw_text_quote(out, data, length);
        break;
    case TW_TYPE_LIST:
    case TW_TYPE_MAP:
        if ((state = tw_value_state(value)) < TW_ERROR)
            describe_items(out, value, type == TW_TYPE_MAP, first_hex);
        break;
    default:
        if ((state = tw_value_state(value)) == TW_OK)
            tw_buffer_add_string(out, type == TW_TYPE_NULL ? "null" : "<of an unknown type>");
    }
    return state;
}

void tw_describe_value_in_hex(struct tw_buffer *out, const struct tw_value *value,
                              uint64_t first_hex)
{
    if (describe_content(out, value, first_hex) != TW_OK)
        tw_describe_flaw(out, value);
}

void tw_describe_value(struct tw_buffer *out, const struct tw_value *value)
{
    tw_describe_value_in_hex(out, value, UINT64_MAX);
}
