#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "screen/key.h"

static const struct {
    const char *bytes, *name;
} keys[] = {
    {"q", "Q"},
    {"Q", "Shift+Q"},
    {" ", "Space"},
    {"\023", "Ctrl+S"},
    {"\033l", "Alt+L"},
    {"\033\r", "Alt+Enter"},
    {"\177", "Backspace"},
    {"\033[A", "Up"},
    {"\033OA", "Up"},
    {"\033[1;5D", "Ctrl+Left"},
    {"\033[5;3~", "Alt+PgUp"},
    {"\033[Z", "Shift+Tab"},
    {"\033[1~", "Home"},
    {"\033[8~", "End"},
    {"\033OP", "F1"},
    {"\033[[A", "F1"},
    {"\033[24;8~", "Ctrl+Alt+Shift+F12"},
};

static void test_a_key_has_one_name_however_it_is_split(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof(keys) / sizeof(keys[0]); i++) {
        size_t length = strlen(keys[i].bytes);
        char label[KEY_LABEL_SIZE];
        struct key key;

        for (size_t part = 1; part < length; part++)
            assert_false(key_decode(keys[i].bytes, part, false, &key));
        assert_true(key_decode(keys[i].bytes, length, false, &key));
        assert_int_equal(key.length, length);
        assert_string_equal(key_label(key.code, label), keys[i].name);
        assert_int_equal(key_parse(keys[i].name, strlen(keys[i].name)), key.code);
    }
}

static void test_an_escape_stands_alone_once_nothing_follows(void **state)
{
    struct key key;

    (void)state;
    assert_true(key_decode("\033", 1, true, &key));
    assert_int_equal(key.code, KEYCODE_ESCAPE);
    assert_true(key_decode("\033\033[A", 4, false, &key));
    assert_int_equal(key.code, KEYCODE_ESCAPE);
    assert_int_equal(key.length, 1);
}

static void test_keys_that_no_terminal_sends_have_no_code(void **state)
{
    static const char *const names[] = {"", "ctrl+m", "ctrl+1", "shift+1", "f13", "ctrl+", "qq"};

    (void)state;
    for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
        assert_int_equal(key_parse(names[i], strlen(names[i])), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_key_has_one_name_however_it_is_split),
        cmocka_unit_test(test_an_escape_stands_alone_once_nothing_follows),
        cmocka_unit_test(test_keys_that_no_terminal_sends_have_no_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
