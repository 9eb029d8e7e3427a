/* Replays any bytes, and checks that a value which is written reads back as the same value. */
#include <stdlib.h>

#include "fuzz.h"
#include "value_builder.h"
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/text.h>

/* Traced text must stay text on a terminal. */
static void check_printable(const struct tw_buffer *text)
{
    uint32_t code;

    for (size_t at = 0, size; at < text->length; at += size) {
        size = tw_text_decode(text->data + at, text->length - at, &code);
        if (size == 0 || tw_text_is_control(code))
            abort();
    }
}

/* The members of a JSON object as an exec's fields; NULL if it is none, or is past a limit. */
static struct tw_message *read_fields(const char *text, size_t length)
{
    struct tape *tape = tape_create();
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *message = NULL;
    const struct token *object;
    size_t used;

    if (tape_parse(tape, text, length, &object, &used) == 0 && token_is(object, TOKEN_OBJECT)) {
        tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
        for (const struct token *member = token_first(object); member; member = token_next(member))
            value_build_member(builder, member);
        message = tw_build_finish(builder);
    }
    tw_builder_destroy(builder);
    tape_destroy(tape);
    return message;
}

/* Writes the fields as JSON, and returns what that reads back as. */
static struct tw_message *write_and_read(struct tw_message *message, struct tw_buffer *text)
{
    tw_json_write_value(text, NULL, tw_message_fields(message));
    check_printable(text);
    tw_message_unref(message);
    message = read_fields(text->data, text->length);
    if (!message)
        abort();
    return message;
}

static void check_text_forms(struct tw_message *message)
{
    struct tw_buffer shown = {0}, second = {0}, third = {0};

    tw_describe_value(&shown, tw_message_fields(message));
    tw_reproduce_exec(&shown, message, NULL, TW_REPRODUCE_FDS);
    tw_reproduce_exec(&shown, message, message, TW_REPRODUCE_STDIO);
    check_printable(&shown);
    tw_buffer_clear(&shown);

    /* The first pass may merge two keys that were spelt differently. */
    message = write_and_read(message, &shown);
    message = write_and_read(message, &second);
    message = write_and_read(message, &third);
    if (strcmp(tw_buffer_string(&second), tw_buffer_string(&third)) != 0)
        abort();
    tw_message_unref(message);
    tw_buffer_finish(&shown);
    tw_buffer_finish(&second);
    tw_buffer_finish(&third);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const options[] = {"max-record-size", "8K", NULL};
    struct tw_message *message = read_fields((const char *)data, size);

    if (message)
        check_text_forms(message);
    fuzz_run_parser(tw_plugin_entry(0), fuzz_file(data, size), options);
    return 0;
}
