/*
 * Decodes keys without ncurses, whose getch blocks after an Esc, drops the bytes that a pane has to
 * pass on, and knows only the modified keys that terminfo lists.
 */
#include "screen/key.h"

#include <tracewire/sdk/base/utf8.h>

#include <tracewire/sdk/base/array.h>

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ESC            '\033'
#define SEQUENCE_LIMIT 32

static const struct named_key {
    const char *name;
    uint32_t code;
    char letter;    /* it is sent as ESC [ letter, or ESC O letter */
    int numbers[2]; /* or as ESC [ number ~ */
} named_keys[] = {
    {"Enter", KEYCODE_ENTER, 0, {0}},
    {"Tab", KEYCODE_TAB, 0, {0}},
    {"Backspace", KEYCODE_BACKSPACE, 0, {0}},
    {"Esc", KEYCODE_ESCAPE, 0, {0}},
    {"Space", ' ', 0, {0}},
    {"Up", KEYCODE_UP, 'A', {0}},
    {"Down", KEYCODE_DOWN, 'B', {0}},
    {"Right", KEYCODE_RIGHT, 'C', {0}},
    {"Left", KEYCODE_LEFT, 'D', {0}},
    {"Home", KEYCODE_HOME, 'H', {1, 7}},
    {"End", KEYCODE_END, 'F', {4, 8}},
    {"Ins", KEYCODE_INSERT, 0, {2}},
    {"Del", KEYCODE_DELETE, 0, {3}},
    {"PgUp", KEYCODE_PAGE_UP, 0, {5}},
    {"PgDn", KEYCODE_PAGE_DOWN, 0, {6}},
    {"F1", KEYCODE_F1, 'P', {11}},
    {"F2", KEYCODE_F1 + 1, 'Q', {12}},
    {"F3", KEYCODE_F1 + 2, 'R', {13}},
    {"F4", KEYCODE_F1 + 3, 'S', {14}},
    {"F5", KEYCODE_F1 + 4, 0, {15}},
    {"F6", KEYCODE_F1 + 5, 0, {17}},
    {"F7", KEYCODE_F1 + 6, 0, {18}},
    {"F8", KEYCODE_F1 + 7, 0, {19}},
    {"F9", KEYCODE_F1 + 8, 0, {20}},
    {"F10", KEYCODE_F1 + 9, 0, {21}},
    {"F11", KEYCODE_F1 + 10, 0, {23}},
    {"F12", KEYCODE_F12, 0, {24}},
};

static const struct {
    const char *prefix;
    uint32_t bit;
} modifiers[] = {{"Ctrl+", KEYCODE_CTRL}, {"Alt+", KEYCODE_ALT}, {"Shift+", KEYCODE_SHIFT}};

static uint32_t sequence_code(int number, char last)
{
    if (last == 'Z')
        return KEYCODE_TAB | KEYCODE_SHIFT;
    if (last == '~' && (number == 200 || number == 201))
        return number == 200 ? KEYCODE_PASTE_BEGIN : KEYCODE_PASTE_END;
    for (size_t i = 0; i < TW_COUNT_OF(named_keys); i++) {
        const struct named_key *key = &named_keys[i];
        bool numbered = number && (key->numbers[0] == number || key->numbers[1] == number);

        if (last == '~' ? numbered : last && last == key->letter)
            return key->code;
    }
    return KEYCODE_UNKNOWN;
}

static void decode_mouse(const int numbers[3], char last, struct key *key)
{
    key->code = KEYCODE_MOUSE | (uint32_t)(numbers[0] >> 2 & 7) << KEYCODE_MODS_SHIFT;
    key->button = (numbers[0] & 3) + (numbers[0] & 64 ? BUTTON_WHEEL_UP : BUTTON_LEFT);
    key->dragged = numbers[0] & 32;
    key->released = last == 'm';
    key->x = numbers[1] - 1;
    key->y = numbers[2] - 1;
}

/* These return how many bytes they took, or 0 if they ran out. */

static size_t decode_sequence(const char *bytes, size_t length, struct key *key)
{
    int numbers[3] = {0};
    size_t count = 0, at = 2;

    for (; at < length && at < SEQUENCE_LIMIT && bytes[at] >= ' ' && bytes[at] < '@'; at++) {
        if (bytes[at] == ';')
            count++;
        else if (bytes[at] >= '0' && bytes[at] <= '9' && count < 3 && numbers[count] < 10000)
            numbers[count] = numbers[count] * 10 + bytes[at] - '0';
    }
    if (at == length)
        return 0;
    if (at == 2 && bytes[at] == '[') { /* the Linux console's F1 to F5 */
        if (length < 4)
            return 0;
        if (bytes[3] >= 'A' && bytes[3] <= 'E')
            key->code = KEYCODE_F1 + bytes[3] - 'A';
        return 4;
    }
    if (at == 2 && bytes[1] == '[' && bytes[at] == 'M') /* a mouse report of the old kind */
        return length < 6 ? 0 : 6;
    if (bytes[2] == '<') {
        decode_mouse(numbers, bytes[at], key);
    } else {
        key->code = sequence_code(numbers[0], bytes[at]);
        if (numbers[1] > 1)
            key->code |= (uint32_t)((numbers[1] - 1) & 7) << KEYCODE_MODS_SHIFT;
    }
    return at + 1;
}

static uint32_t ascii_code(unsigned char byte)
{
    switch (byte) {
    case '\r':
    case '\n':
        return KEYCODE_ENTER;
    case '\t':
        return KEYCODE_TAB;
    case '\b':
    case 0x7f:
        return KEYCODE_BACKSPACE;
    case ESC:
        return KEYCODE_ESCAPE;
    case 0:
        return KEYCODE_CTRL | ' ';
    default:
        return byte >= ' ' ? byte : KEYCODE_CTRL | (byte + (byte <= 26 ? 0x60U : 0x40U));
    }
}

static size_t decode_character(const char *bytes, size_t length, struct key *key)
{
    unsigned char lead = bytes[0];
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    uint32_t code = 0;

    if (lead < 0x80)
        key->code = ascii_code(lead);
    if (lead < 0xc2 || lead > 0xf4)
        return 1;
    for (size_t i = 1; i < size; i++) {
        if (i == length)
            return 0;
        if ((bytes[i] & 0xc0) != 0x80)
            return i;
    }
    if (tw_text_decode(bytes, size, &code) && code >= 0xa0 && code < KEYCODE_UNKNOWN)
        key->code = code;
    return size;
}

bool key_decode(const char *bytes, size_t length, bool final, struct key *key)
{
    *key = (struct key){.code = KEYCODE_UNKNOWN, .bytes = bytes};
    if (bytes[0] != ESC) {
        key->length = decode_character(bytes, length, key);
    } else if (length == 1 ? final : bytes[1] == ESC) {
        key->length = decode_character(bytes, 1, key);
    } else if (length > 1 && (bytes[1] == '[' || bytes[1] == 'O') && (length > 2 || !final)) {
        key->length = decode_sequence(bytes, length, key);
    } else if (length > 1) {
        size_t size = decode_character(bytes + 1, length - 1, key);

        key->code |= KEYCODE_ALT;
        key->length = size ? size + 1 : 0;
    }
    if (!key->length && final)
        key->length = length;
    return key->length > 0;
}

static uint32_t parse_character(char character, uint32_t held)
{
    bool upper = character >= 'A' && character <= 'Z';
    char lower = upper ? character + ('a' - 'A') : character;
    bool letter = lower >= 'a' && lower <= 'z';

    if (character <= ' ' || character > '~')
        return 0;
    if (held & KEYCODE_CTRL) {
        /* Ctrl+H, I, J and M arrive as Backspace, Tab and Enter. */
        bool sendable = letter ? !strchr("hijm", lower) : strchr("\\]^_", lower) != NULL;

        return sendable && !(held & KEYCODE_SHIFT) ? held | lower : 0;
    }
    if (held & KEYCODE_SHIFT)
        return letter ? (held & ~KEYCODE_SHIFT) | (lower - ('a' - 'A')) : 0;
    return held | lower;
}

uint32_t key_parse(const char *name, size_t length)
{
    for (uint32_t held = 0, before = 1; held != before;) {
        before = held;
        for (size_t i = 0; i < TW_COUNT_OF(modifiers); i++) {
            size_t size = strlen(modifiers[i].prefix);

            if (length > size && !strncasecmp(name, modifiers[i].prefix, size)) {
                held |= modifiers[i].bit;
                name += size;
                length -= size;
            }
        }
        if (length == 1)
            return parse_character(name[0], held);
        for (size_t i = 0; i < TW_COUNT_OF(named_keys); i++) {
            const struct named_key *key = &named_keys[i];

            if (strlen(key->name) == length && !strncasecmp(name, key->name, length))
                return held | key->code;
        }
    }
    return 0;
}

const char *key_label(uint32_t code, char label[KEY_LABEL_SIZE])
{
    uint32_t base = code & KEYCODE_MASK;
    char character[] = {(char)base, '\0'};
    const char *name = character;
    char *end = label;

    if (base >= 'A' && base <= 'Z')
        code |= KEYCODE_SHIFT;
    else if (base >= 'a' && base <= 'z')
        character[0] -= 'a' - 'A';
    for (size_t i = 0; i < TW_COUNT_OF(named_keys); i++) {
        if (named_keys[i].code == base)
            name = named_keys[i].name;
    }
    for (size_t i = 0; i < TW_COUNT_OF(modifiers); i++) {
        if (code & modifiers[i].bit)
            end = stpcpy(end, modifiers[i].prefix);
    }
    snprintf(end, KEY_LABEL_SIZE - (end - label), "%s", name);
    return label;
}
