#include <tracewire/sdk/text/path.h>

#include <tracewire/sdk/text/describe.h>
#include <tracewire/select.h>

struct search {
    int state;
    int64_t *number;
    struct tw_buffer *text;
};

static int take_first(void *context, const struct tw_value *value, const char *label)
{
    struct search *search = context;
    const char *text;
    size_t length;

    (void)label;
    search->state = search->number ? tw_value_int(value, search->number) : tw_value_state(value);
    if (search->text && tw_value_bytes(value, &text, &length) < TW_ERROR)
        tw_buffer_add(search->text, text, length);
    else if (search->text && search->state < TW_ERROR)
        tw_describe_value(search->text, value);
    return 1;
}

static int look_up(const struct tw_message *message, const char *text, struct search search)
{
    struct tw_path *path = tw_path_create(text, NULL);

    if (!path || tw_path_visit(path, message, take_first, &search) < 0)
        search.state = TW_ERROR;
    tw_path_destroy(path);
    return search.state;
}

int tw_path_int(const struct tw_message *message, const char *path, int64_t *out)
{
    return look_up(message, path, (struct search){.state = TW_ABSENT, .number = out});
}

int tw_path_text(const struct tw_message *message, const char *path, struct tw_buffer *out)
{
    return look_up(message, path, (struct search){.state = TW_ABSENT, .text = out});
}
