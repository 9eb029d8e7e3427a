#include "pty/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define READ_SIZE   4096
#define INPUT_LIMIT (1 << 20) /* a program may ask for reports and never read them */
#define WHEEL_LINES 3
#define WIDE_FILLER UINT32_MAX /* the right half of a wide character */

/* Without its trailing blanks. */
struct saved_line {
    int length;
    VTermScreenCell cells[];
};

static VTermScreenCell blank_cell(void)
{
    return (VTermScreenCell){
        .width = 1,
        .fg.type = VTERM_COLOR_DEFAULT_FG,
        .bg.type = VTERM_COLOR_DEFAULT_BG,
    };
}

static bool is_blank(const VTermScreenCell *cell)
{
    return !cell->chars[0] && VTERM_COLOR_IS_DEFAULT_BG(&cell->bg) && !cell->attrs.reverse;
}

static struct saved_line **history_slot(const struct terminal *terminal, size_t index)
{
    return &terminal->history[(terminal->history_start + index) % terminal->history_limit];
}

static int push_line(int length, const VTermScreenCell *cells, void *data)
{
    struct terminal *terminal = data;
    struct saved_line *line;

    while (length && is_blank(&cells[length - 1]))
        length--;
    line = terminal->history_limit ? malloc(sizeof(*line) + length * sizeof(*cells)) : NULL;
    if (!line)
        return 0;
    line->length = length;
    memcpy(line->cells, cells, length * sizeof(*cells));
    if (terminal->history_count == terminal->history_limit) {
        free(*history_slot(terminal, 0));
        terminal->history_start = (terminal->history_start + 1) % terminal->history_limit;
        terminal->history_count--;
    }
    *history_slot(terminal, terminal->history_count++) = line;
    if (terminal->scrolled)
        terminal_scroll(terminal, 1);
    return 1;
}

static int pop_line(int width, VTermScreenCell *cells, void *data)
{
    struct terminal *terminal = data;
    struct saved_line *line;

    if (!terminal->history_count)
        return 0;
    line = *history_slot(terminal, --terminal->history_count);
    for (int x = 0; x < width; x++) {
        bool fits = x < line->length && x + line->cells[x].width <= width;

        cells[x] = fits ? line->cells[x] : blank_cell();
    }
    free(line);
    terminal_scroll(terminal, -1);
    return 1;
}

static int set_property(VTermProp property, VTermValue *value, void *data)
{
    struct terminal *terminal = data;

    if (property == VTERM_PROP_CURSORVISIBLE)
        terminal->cursor_visible = value->boolean;
    else if (property == VTERM_PROP_ALTSCREEN)
        terminal->alternate_screen = value->boolean;
    else if (property == VTERM_PROP_MOUSE)
        terminal->wants_mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static void queue_input(const char *bytes, size_t length, void *data)
{
    struct terminal *terminal = data;

    if (!terminal->ended && terminal->input.length < INPUT_LIMIT)
        tw_buffer_add(&terminal->input, bytes, length);
}

static int start_emulator(struct terminal *terminal, struct rect size)
{
    static const VTermScreenCallbacks callbacks = {
        .settermprop = set_property,
        .sb_pushline = push_line,
        .sb_popline = pop_line,
    };
    VTermScreen *grid;

    terminal->emulator = vterm_new(size.height, size.width);
    if (!terminal->emulator)
        return -ENOMEM;
    vterm_set_utf8(terminal->emulator, 1);
    vterm_output_set_callback(terminal->emulator, queue_input, terminal);
    grid = vterm_obtain_screen(terminal->emulator);
    vterm_screen_set_callbacks(grid, &callbacks, terminal);
    vterm_screen_enable_altscreen(grid, 1);
    vterm_screen_reset(grid, 1);
    terminal_resize(terminal, size);
    return 0;
}

struct terminal *terminal_create(struct rect size, size_t history_limit,
                                 const struct termios *modes)
{
    struct terminal *terminal = calloc(1, sizeof(*terminal));

    if (!terminal)
        return NULL;
    terminal->target = -1;
    terminal->history_limit = history_limit;
    terminal->history = calloc(history_limit + 1, sizeof(struct saved_line *));
    terminal->fd = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    if (!terminal->history || terminal->fd < 0 || unlockpt(terminal->fd) < 0 ||
        (modes && tcsetattr(terminal->fd, TCSANOW, modes) < 0) ||
        start_emulator(terminal, size) < 0) {
        int error = errno;

        terminal_destroy(terminal);
        errno = error;
        return NULL;
    }
    return terminal;
}

void terminal_destroy(struct terminal *terminal)
{
    if (terminal->fd >= 0)
        close(terminal->fd);
    if (terminal->emulator)
        vterm_free(terminal->emulator);
    for (size_t i = 0; i < terminal->history_count; i++)
        free(*history_slot(terminal, i));
    free(terminal->history);
    tw_buffer_finish(&terminal->filtered);
    tw_buffer_finish(&terminal->input);
    tw_buffer_finish(&terminal->title);
    free(terminal);
}

int terminal_open_slave(const struct terminal *terminal)
{
    return ioctl(terminal->fd, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

void terminal_feed(struct terminal *terminal, const char *bytes, size_t length)
{
    tw_buffer_clear(&terminal->filtered);
    sanitizer_filter(&terminal->sanitizer, bytes, length, &terminal->filtered);
    if (terminal->filtered.length && !terminal->filtered.failed)
        vterm_input_write(terminal->emulator, terminal->filtered.data, terminal->filtered.length);
}

void terminal_pump(struct terminal *terminal)
{
    struct tw_buffer *input = &terminal->input;
    char bytes[READ_SIZE];
    ssize_t count = read(terminal->fd, bytes, sizeof(bytes));

    if (count > 0)
        terminal_feed(terminal, bytes, count);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        terminal->ended = true;
    count = input->length ? write(terminal->fd, input->data, input->length) : 0;
    if (count > 0) {
        memmove(input->data, input->data + count, input->length - count);
        input->length -= count;
    }
}

int terminal_events(const struct terminal *terminal)
{
    return terminal->ended ? 0 : POLLIN | (terminal->input.length ? POLLOUT : 0);
}

/* When it shrinks, libvterm can leave its margins and its cursor outside the screen. */
static void reset_margins(struct terminal *terminal)
{
    VTermPos cursor;
    char bytes[64];

    vterm_state_get_cursorpos(vterm_obtain_state(terminal->emulator), &cursor);
    snprintf(bytes, sizeof(bytes), "\033[r\033[s\033[%d;%dH", cursor.row < 0 ? 1 : cursor.row + 1,
             cursor.col < 0 ? 1 : cursor.col + 1);
    vterm_input_write(terminal->emulator, bytes, strlen(bytes));
}

void terminal_resize(struct terminal *terminal, struct rect size)
{
    struct winsize window = {.ws_row = size.height, .ws_col = size.width};

    if (size.height == terminal->height && size.width == terminal->width)
        return;
    terminal->height = size.height;
    terminal->width = size.width;
    vterm_set_size(terminal->emulator, size.height, size.width);
    reset_margins(terminal);
    ioctl(terminal->fd, TIOCSWINSZ, &window);
}

void terminal_send_key(struct terminal *terminal, const struct key *key)
{
    uint32_t base = key->code & KEYCODE_MASK;
    bool is_cursor_key = base >= KEYCODE_UP && base <= KEYCODE_END;

    terminal->scrolled = 0;
    /* What these send depends on modes that the program has set. The rest go as they came. */
    if (base == KEYCODE_PASTE_BEGIN)
        vterm_keyboard_start_paste(terminal->emulator);
    else if (base == KEYCODE_PASTE_END)
        vterm_keyboard_end_paste(terminal->emulator);
    else if (is_cursor_key && key->length > 2 && key->bytes[key->length - 1] != '~')
        terminal_send_code(terminal, key->code);
    else
        queue_input(key->bytes, key->length, terminal);
}

void terminal_send_code(struct terminal *terminal, uint32_t code)
{
    uint32_t base = code & KEYCODE_MASK;
    VTermModifier modifiers = code >> KEYCODE_MODS_SHIFT;

    if (base < KEYCODE_UNKNOWN)
        vterm_keyboard_unichar(terminal->emulator, base, modifiers);
    else if (base < KEYCODE_F1)
        vterm_keyboard_key(terminal->emulator, VTERM_KEY_ENTER + (base - KEYCODE_ENTER), modifiers);
    else
        vterm_keyboard_key(terminal->emulator, VTERM_KEY_FUNCTION(base - KEYCODE_F1 + 1),
                           modifiers);
}

void terminal_send_mouse(struct terminal *terminal, const struct key *key, struct rect area)
{
    VTermModifier modifiers = key->code >> KEYCODE_MODS_SHIFT;
    bool up = key->button == BUTTON_WHEEL_UP;

    if (terminal->wants_mouse && !terminal->ended) {
        vterm_mouse_move(terminal->emulator, key->y - area.y, key->x - area.x, modifiers);
        if (!key->dragged)
            vterm_mouse_button(terminal->emulator, key->button, !key->released, modifiers);
    } else if (up || key->button == BUTTON_WHEEL_DOWN) {
        for (int i = 0; i < WHEEL_LINES; i++) {
            if (terminal->alternate_screen)
                vterm_keyboard_key(terminal->emulator, up ? VTERM_KEY_UP : VTERM_KEY_DOWN, 0);
            else
                terminal_scroll(terminal, up ? 1 : -1);
        }
    }
}

void terminal_scroll(struct terminal *terminal, int lines)
{
    int64_t scrolled = (int64_t)terminal->scrolled + lines;

    terminal->scrolled = scrolled < 0 ? 0 : (size_t)scrolled;
    if (terminal->scrolled > terminal->history_count)
        terminal->scrolled = terminal->history_count;
}

static short palette_color(const VTermColor *color)
{
    if (color->type & VTERM_COLOR_DEFAULT_MASK)
        return LOOK_DEFAULT_COLOR;
    if (VTERM_COLOR_IS_INDEXED(color))
        return color->indexed.idx;
    return palette_nearest(color->rgb.red << 16 | color->rgb.green << 8 | color->rgb.blue);
}

static void draw_cell(const struct screen *screen, int y, int x, int room,
                      const VTermScreenCell *cell)
{
    VTermScreenCellAttrs set = cell->attrs;
    wchar_t characters[] = {cell->chars[0] ? (wchar_t)cell->chars[0] : L' ', 0, 0, 0};
    int width = wcwidth(characters[0]);
    struct look look = {
        palette_color(&cell->fg),
        palette_color(&cell->bg),
        (set.bold ? LOOK_BOLD : 0) | (set.italic ? LOOK_ITALIC : 0) |
            (set.underline ? LOOK_UNDERLINE : 0) | (set.reverse ? LOOK_REVERSE : 0) |
            (set.blink ? LOOK_BLINK : 0),
    };

    if (width < 1 || width > cell->width || width > room)
        characters[0] = L'?';
    for (int i = 1; i < 3 && cell->chars[i - 1] && cell->chars[i] && !wcwidth(cell->chars[i]); i++)
        characters[i] = (wchar_t)cell->chars[i];
    screen_put(screen, y, x, characters, look);
}

/* A negative row is in the history. */
static VTermScreenCell cell_at(const struct terminal *terminal, int row, int column)
{
    VTermScreenCell cell = blank_cell();
    const struct saved_line *line;

    if (row >= 0) {
        vterm_screen_get_cell(vterm_obtain_screen(terminal->emulator), (VTermPos){row, column},
                              &cell);
        return cell;
    }
    line = *history_slot(terminal, terminal->history_count + row);
    return column < line->length ? line->cells[column] : cell;
}

void terminal_draw(const struct terminal *terminal, struct screen *screen, struct rect area,
                   bool focused)
{
    VTermPos cursor;

    for (int y = 0; y < area.height; y++) {
        for (int x = 0; x < area.width; x++) {
            VTermScreenCell cell = cell_at(terminal, y - (int)terminal->scrolled, x);

            if (cell.chars[0] != WIDE_FILLER && !is_blank(&cell))
                draw_cell(screen, area.y + y, area.x + x, area.width - x, &cell);
        }
    }
    vterm_state_get_cursorpos(vterm_obtain_state(terminal->emulator), &cursor);
    if (focused && terminal->cursor_visible && !terminal->scrolled && !terminal->ended) {
        screen->cursor_y = area.y + cursor.row;
        screen->cursor_x = area.x + cursor.col;
    }
}
