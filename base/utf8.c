#include <tracewire/sdk/base/utf8.h>

#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

size_t tw_text_decode(const char *data, size_t length, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)data;

    if (length == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code = bytes[0];
        return 1;
    }

    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t number = bytes[0] & (0x7fU >> size);

    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        number = number << 6 | (bytes[i] & 0x3f);
    }
    if (number < least[size] || number > 0x10ffff || (number >= 0xd800 && number <= 0xdfff))
        return 0;
    *code = number;
    return size;
}

bool tw_text_is_utf8(const char *data, size_t length)
{
    uint32_t code;

    for (size_t at = 0, size; at < length; at += size) {
        size = tw_text_decode(data + at, length - at, &code);
        if (size == 0)
            return false;
    }
    return true;
}

size_t tw_text_bom_length(const char *data, size_t length)
{
    return length >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

size_t tw_text_cut(const char *data, size_t length, size_t limit)
{
    uint32_t code;

    if (length <= limit)
        return length;
    for (size_t back = 1; back <= 3 && back <= limit; back++) {
        if (tw_text_decode(data + limit - back, length - limit + back, &code) > back)
            return limit - back;
    }
    return limit;
}

/* A library does not set the locale, so wcwidth is lent one that knows Unicode. */
static locale_t unicode;

static void load_unicode(void)
{
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

__attribute__((destructor)) static void unload_unicode(void)
{
    if (unicode)
        freelocale(unicode);
}

size_t tw_text_character_width(uint32_t code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (code < 0x80)
        return 1;
    pthread_once(&once, load_unicode);

    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)code);

    uselocale(before);
    /* Most characters that are newer than the C library are emoji. */
    return width < 0 ? 2 : (size_t)width;
}

size_t tw_text_fit(const char *data, size_t length, size_t limit, size_t *width)
{
    size_t at = 0;

    for (*width = 0; at < length;) {
        uint32_t code = 0;
        size_t size = data[at] & 0x80 ? tw_text_decode(data + at, length - at, &code) : 1;
        size_t columns = size > 1 ? tw_text_character_width(code) : 1;

        if (columns > limit - *width)
            break;
        *width += columns;
        at += size ? size : 1;
    }
    return at;
}

size_t tw_text_width(const char *data, size_t length)
{
    size_t width;

    tw_text_fit(data, length, SIZE_MAX, &width);
    return width;
}
