/* What the redactor hides, and what it leaves. The two lists are in the files beside this one. */
#include <tracewire/redact.h>
#include <tracewire/sdk/base/base64.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define MADE_UP   "Zq8vK2mXw9Lp"
#define SEPARATOR " ¦ "

static struct tw_builder *builder;
static struct tw_redactor *redactor;

static int start(void **state)
{
    (void)state;
    tw_redactor_destroy(redactor);
    redactor = tw_redactor_create();
    return tw_redactor_add(redactor, TW_REDACT_SECRETS);
}

static bool take(const char **at, const char *prefix)
{
    bool matches = strncmp(*at, prefix, strlen(prefix)) == 0;

    *at += matches ? strlen(prefix) : 0;
    return matches;
}

/* Reads a value of a row as it is given, and as it is to be shown. Returns what follows it. */
static const char *read_value(const char *at, struct tw_buffer *given, struct tw_buffer *shown)
{
    bool is_secret = false;

    given->length = shown->length = 0;
    while (*at && !take(&at, SEPARATOR)) {
        size_t length = given->length;

        if (take(&at, "«")) {
            tw_buffer_add_string(shown, TW_REDACTED_MARK);
            is_secret = true;
        } else if (take(&at, "»")) {
            is_secret = false;
        } else if (take(&at, "§")) {
            tw_buffer_add_string(given, MADE_UP);
        } else {
            tw_buffer_add_char(given, (char)(take(&at, "¶") ? '\n' : *at++));
        }
        if (!is_secret && given->length > length)
            tw_buffer_add(shown, given->data + length, given->length - length);
    }
    return at;
}

static const struct tw_message *build_row(const char *row, const char **values)
{
    struct tw_buffer given = {0}, shown = {0};
    char key[8];

    *values = read_value(row, &given, &shown);
    snprintf(key, sizeof(key), "%s", tw_buffer_string(&given));
    tw_build_begin(builder, TW_CLASS_EVENT, "exec");
    (strcmp(key, "text") == 0 ? tw_build_map : tw_build_list)(builder, key);
    for (const char *at = *values; *at;) {
        at = read_value(at, &given, &shown);
        tw_build_string(builder, "text", tw_buffer_string(&given));
    }
    tw_build_close(builder);
    tw_buffer_finish(&given);
    tw_buffer_finish(&shown);
    return tw_build_finish(builder);
}

static int count_wrong_values(const struct tw_message *message, const char *at)
{
    const struct tw_value *item = tw_value_first(tw_value_first(tw_message_fields(message)));
    struct tw_buffer given = {0}, shown = {0};
    int wrong = 0;

    for (const char *text = ""; *at; item = tw_value_next(item)) {
        at = read_value(at, &given, &shown);
        tw_value_text(item, &text, NULL);
        if (strcmp(text, tw_buffer_string(&shown)) != 0) {
            print_error("expected %s\n but got %s\n", tw_buffer_string(&shown), text);
            wrong++;
        }
    }
    tw_buffer_finish(&given);
    tw_buffer_finish(&shown);
    return wrong;
}

/* The second round meets what the redactor recalls, and the third a text that is redacted already.
 */
static int count_wrong(const char *row)
{
    const char *values;
    const struct tw_message *message = build_row(row, &values);
    int wrong = 0;

    for (int round = 0; round < 3 && !wrong; round++) {
        const struct tw_message *redacted = tw_redactor_apply(redactor, message);

        wrong = count_wrong_values(redacted, values);
        tw_message_unref(round == 1 ? message : redacted);
        message = round == 1 ? redacted : message;
    }
    tw_message_unref(message);
    return wrong;
}

#define assert_row(row) assert_int_equal(count_wrong(row), 0)

static void check_list(const char *path)
{
    FILE *file = fopen(path, "re");
    char row[1024];
    int wrong = 0, count = 0;

    assert_non_null(file);
    while (fgets(row, sizeof(row), file)) {
        *strchrnul(row, '\n') = '\0';
        if (*row && *row != '#' && start(NULL) == 0) {
            wrong += count_wrong(row);
            count++;
        }
    }
    fclose(file);
    assert_true(count > 0);
    assert_int_equal(wrong, 0);
}

static void only_the_secret_goes(void **state)
{
    (void)state;
    check_list("hidden.txt");
}

static void what_only_speaks_of_secrets_stays(void **state)
{
    (void)state;
    check_list("intact.txt");
}

static void a_pattern_hides_any_value_of_its_names(void **state)
{
    (void)state;
    assert_row("argv ¦ MY_ID=1");
    assert_int_equal(tw_redactor_add(redactor, "MY_*"), 0);
    assert_row("argv ¦ MY_ID=«1» ¦ -DMY_ID=«/a» ¦ MY_ID=«» ¦ NOT_MY_ID=1 ¦ A=MY_ID");
}

static void copies_are_hidden_in_any_encoding(void **state)
{
    (void)state;
    assert_row("env ¦ COPY=a-«p@ss w/rd'\"+1»-b ¦ PASSWORD=«p@ss w/rd'\"+1»");
    assert_row("text ¦ a «p%40ss%20w%2Frd%27%22%2B1» b «p%40ss+w%2Frd%27%22%2B1»");
    assert_row("text ¦ {\"a\":\"«p@ss w/rd'\\\"+1»\"} ¦ echo '«p@ss w/rd'\\''\"+1»'");
    assert_row("text ¦ hex «7040737320772f726427222b31» end");
    assert_row("argv ¦ echo ¦ «p@ss» ¦ «w/rd'\"+1» ¦ p@ss");
    for (size_t skip = 0; skip < 3; skip++) {
        const char *plain = &"abc:p@ss w/rd'\"+1\n"[skip];
        struct tw_buffer row = {0};

        tw_buffer_add_string(&row, "text ¦ sent «");
        tw_base64_encode(&row, plain, strlen(plain));
        tw_buffer_add_string(&row, "» twice");
        assert_row(tw_buffer_string(&row));
        tw_buffer_finish(&row);
    }
}

static void parts_of_a_secret_are_hidden(void **state)
{
    (void)state;
    assert_row("env ¦ A_TOKEN=«a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0u1V2w3X4y5Z6» ¦ "
               "B_SECRET=«{\"type\": \"service_account\", \"a\": \"x\\n§\\n\"}» ¦ "
               "NPM_AUTH=«bWU6c3dvcmRmaXNoLTQy»");
    assert_row(
        "argv ¦ «c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8» ¦ «§» ¦ service_account ¦ «swordfish-42»");
}

static void a_short_or_common_value_is_no_copy_inside_other_words(void **state)
{
    (void)state;
    assert_row("env ¦ A_TOKEN=«hunter2» ¦ DB_PASS=«walrus» ¦ POSTGRES_PASSWORD=«postgres»");
    assert_row("argv ¦ me:«hunter2» ¦ shunter2 ¦ «walrus» ¦ /walrus/a ¦ walrus.c ¦ postgres");
}

static void the_first_and_the_latest_of_very_many_values_are_remembered(void **state)
{
    char row[64];

    (void)state;
    for (int i = 0; i < 20000; i++) {
        snprintf(row, sizeof(row), "env ¦ A_TOKEN=«v-%05d»", i);
        assert_row(row);
    }
    assert_row("argv ¦ «v-00000» ¦ v-06000 ¦ «v-12000» ¦ «v-19999»");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_secret_goes),
        cmocka_unit_test(what_only_speaks_of_secrets_stays),
        cmocka_unit_test_setup(a_pattern_hides_any_value_of_its_names, start),
        cmocka_unit_test_setup(copies_are_hidden_in_any_encoding, start),
        cmocka_unit_test_setup(parts_of_a_secret_are_hidden, start),
        cmocka_unit_test_setup(a_short_or_common_value_is_no_copy_inside_other_words, start),
        cmocka_unit_test_setup(the_first_and_the_latest_of_very_many_values_are_remembered, start),
    };

    builder = tw_builder_create();

    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    tw_redactor_destroy(redactor);
    tw_builder_destroy(builder);
    return failed;
}
