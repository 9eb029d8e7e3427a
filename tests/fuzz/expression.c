/* Compiles any text, and checks that a preview never rules out an event that the text selects. */
#include "fuzz.h"
#include "select/preview.h"

#include <stdlib.h>

static struct tw_message *build_event(void)
{
    struct tw_builder *builder = tw_builder_create();
    struct tw_message *event;

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    tw_build_pid(builder, 7);
    tw_build_time(builder, 1500000000);
    tw_build_string(builder, "filename", "/bin/aaaaaaaaaaaaaaaaaaaaaaaa");
    tw_build_error(builder, "cwd", "EFAULT");
    tw_build_list(builder, "env");
    tw_build_string(builder, NULL, "A=1");
    tw_build_bytes(builder, NULL, "B=\xff\0b", 5);
    tw_build_close(builder);
    tw_build_map(builder, "fields");
    tw_build_int(builder, "state", -1);
    tw_build_real(builder, "load", 0.5);
    tw_build_close(builder);
    tw_build_map(builder, "labels");
    tw_build_string(builder, "state", "S|D");
    tw_build_close(builder);
    event = tw_build_finish(builder);
    tw_builder_destroy(builder);
    return event;
}

static void check_preview(const struct selection *selection)
{
    const struct time_origin origin = {true, 0};
    struct tw_preview *preview = preview_create(&origin);
    const char *path;

    if (!preview || preview_add_sink(preview, &selection->where, TW_EVENT_EXEC) < 0)
        abort();
    for (uint32_t i = 0; (path = tw_preview_path(preview, i)); i++) {
        if (strcmp(path, "pid") == 0)
            tw_preview_int(preview, i, 7);
        else if (strcmp(path, "time_ns") == 0)
            tw_preview_int(preview, i, 1500000000);
        else if (strcmp(path, "fields.state") == 0)
            tw_preview_int(preview, i, -1);
        else if (strcmp(path, "x") == 0)
            tw_preview_string(preview, i, NULL);
    }
    if (tw_preview_is_unwanted(preview) && !selection->hides)
        abort();
    tw_preview_destroy(preview);
}

static int visit(void *context, const struct tw_value *value, const char *label)
{
    (void)context;
    (void)label;
    if (tw_value_state(value) == TW_ABSENT)
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct tw_message *event = build_event();
    struct tw_path *path = tw_path_create(text, NULL);
    struct selection selection = {0};
    struct tw_buffer warnings = {0};
    struct error error = {0};

    if (path)
        tw_path_visit(path, event, visit, NULL);
    if (selection_add(&selection, "where", text, &error) == 0) {
        selection_apply(&selection, event);
        check_preview(&selection);
        coverage_explain(&selection.coverage, &warnings);
    } else if (strpbrk(error.text, "\033\r\t") || error.text[strlen(error.text) - 1] != '^') {
        abort();
    }
    tw_buffer_finish(&warnings);
    selection_finish(&selection);
    tw_path_destroy(path);
    tw_message_unref(event);
    free(text);
    return 0;
}
