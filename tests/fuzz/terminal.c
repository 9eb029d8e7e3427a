/* Fuzzes a pane of sink-tui with a program's output, and the decoder of keys with the same bytes.
 */
#include <stdlib.h>

#include "fuzz.h"
#include "pty/terminal.h"

/* This byte, which is never UTF-8, resizes the pane to the two after it. */
#define RESIZE 0xff

static void type_keys(struct terminal *terminal, const char *bytes, size_t length)
{
    struct key key;

    for (size_t at = 0; at < length; at += key.length) {
        if (!key_decode(bytes + at, length - at, true, &key) || key.length > length - at)
            abort();
        if ((key.code & KEYCODE_MASK) == KEYCODE_MOUSE)
            terminal_send_mouse(terminal, &key, (struct rect){0});
        else
            terminal_send_key(terminal, &key);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct terminal *terminal = terminal_create((struct rect){0, 0, 5, 10}, 3, NULL);
    const char *bytes = (const char *)data;
    size_t start = 0;

    if (!terminal)
        abort();
    for (size_t at = 0; at + 2 < size; at++) {
        if (data[at] != RESIZE)
            continue;
        terminal_feed(terminal, bytes + start, at - start);
        terminal_resize(terminal,
                        (struct rect){0, 0, 2 + data[at + 1] % 16, 2 + data[at + 2] % 32});
        at += 2;
        start = at + 1;
    }
    terminal_feed(terminal, bytes + start, size - start);
    type_keys(terminal, bytes, size);
    terminal_destroy(terminal);
    return 0;
}
