/*
 * A text that is not TW_OK is kept as its bytes, a NUL and its state, so that it never equals a
 * whole one. A list is kept as its items and then one byte for its state.
 */
#include <tracewire/sdk/exec/exec_store.h>

#include <tracewire/names.h>

/* Bounds the work on response files that name each other. */
#define MAX_EXPANSIONS 64

#define FD_WORDS (sizeof(struct tw_exec_fd) / sizeof(uint32_t))

void tw_exec_store_finish(struct tw_exec_store *store)
{
    tw_intern_finish(&store->texts);
    tw_intern_finish(&store->lists);
    free(store->items.items);
    tw_buffer_finish(&store->word);
}

static void push_item(struct tw_exec_store *store, uint32_t item)
{
    store->out_of_memory |= TW_ARRAY_ADD(&store->items, item) < 0;
}

uint32_t tw_exec_store_add_text(struct tw_exec_store *store, const char *text, size_t length)
{
    uint32_t id = tw_intern_add(&store->texts, text, length);

    store->out_of_memory |= !id || store->word.failed;
    return id;
}

/* A redacted text has marks in place of its secrets. If it is partial too, that counts. */
static int read_text(const struct tw_value *value, const char **text, size_t *length)
{
    int state = tw_value_text(value, text, length);

    return state == TW_REDACTED && *tw_value_reason(value) ? TW_PARTIAL : state;
}

/* The same, and raises `worst` to the value's state. */
static uint32_t add_value(struct tw_exec_store *store, const struct tw_value *value, int *worst)
{
    const char *text = NULL;
    size_t length = 0;
    int state = read_text(value, &text, &length);

    if (state == TW_OK && !memchr(text, '\0', length))
        return tw_exec_store_add_text(store, text, length);

    /* No real exec has a NUL within a string, but a recording may. */
    state = state == TW_OK ? TW_PARTIAL : state > TW_ERROR ? TW_ERROR : state;
    if (*worst == TW_OK || *worst == TW_REDACTED)
        *worst = state;
    store->word.length = 0;
    tw_buffer_add_string(&store->word, text ? text : "");
    tw_buffer_add_char(&store->word, '\0');
    tw_buffer_add_char(&store->word, (char)state);
    return tw_exec_store_add_text(store, store->word.data, store->word.length);
}

uint32_t tw_exec_store_add_value(struct tw_exec_store *store, const struct tw_value *value)
{
    int state = TW_OK;

    return value ? add_value(store, value, &state) : 0;
}

int tw_exec_store_state(const struct tw_exec_store *store, uint32_t text)
{
    size_t length;
    const char *bytes = tw_intern_get(&store->texts, text, &length);

    if (!text)
        return TW_ABSENT;
    return length >= 2 && bytes[length - 2] == '\0' ? bytes[length - 1] : TW_OK;
}

/* Returns the state of the list itself. */
static int begin_list(struct tw_exec_store *store, const struct tw_value *list)
{
    store->items.count = 0;
    return tw_value_type(list) == TW_TYPE_LIST ? tw_value_state(list) : TW_ERROR;
}

static uint32_t end_list(struct tw_exec_store *store, int state)
{
    size_t size = store->items.count * sizeof(uint32_t);

    push_item(store, 0);
    if (store->out_of_memory)
        return 0;
    ((char *)store->items.items)[size] = (char)state;

    uint32_t id = tw_intern_add(&store->lists, store->items.items, size + 1);
    store->out_of_memory = !id;
    return id;
}

uint32_t tw_exec_store_add_list(struct tw_exec_store *store, const struct tw_value *list)
{
    if (!list)
        return 0;

    int state = begin_list(store, list);
    for (const struct tw_value *item = tw_value_first(list); item; item = tw_value_next(item))
        push_item(store, add_value(store, item, &state));
    return end_list(store, state);
}

struct tw_exec_list tw_exec_store_list(const struct tw_exec_store *store, uint32_t list)
{
    size_t size;
    const char *bytes = tw_intern_get(&store->lists, list, &size);

    return (struct tw_exec_list){(const void *)bytes, size / sizeof(uint32_t),
                                 list ? bytes[size - 1] : TW_ABSENT};
}

uint32_t tw_exec_store_getenv(const struct tw_exec_store *store, uint32_t env, const char *name)
{
    struct tw_exec_list list = tw_exec_store_list(store, env);
    size_t length = strlen(name);

    for (uint32_t i = 0; i < list.count; i++) {
        const char *entry = tw_exec_store_text(store, list.items[i]);

        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return list.items[i];
    }
    return 0;
}

uint32_t tw_exec_store_add_fds(struct tw_exec_store *store, const struct tw_value *fds)
{
    if (!fds)
        return 0;

    int state = begin_list(store, fds);
    for (const struct tw_value *item = tw_value_first(fds); item; item = tw_value_next(item)) {
        int64_t number, flags = -1;
        uint64_t inode = 0, mount_id = 0;
        uint32_t words[FD_WORDS];

        if (tw_value_int(tw_value_get(item, TW_FIELD_FD), &number) != TW_OK) {
            state = TW_PARTIAL;
            continue;
        }
        tw_value_int(tw_value_get(item, TW_FIELD_FLAGS), &flags);
        tw_value_uint(tw_value_get(item, TW_FIELD_INODE), &inode);
        tw_value_uint(tw_value_get(item, TW_FIELD_MOUNT_ID), &mount_id);

        uint32_t path = add_value(store, tw_value_get(item, TW_FIELD_PATH), &state);
        memcpy(words, &(struct tw_exec_fd){inode, mount_id, path, number, flags}, sizeof(words));
        for (size_t i = 0; i < FD_WORDS; i++)
            push_item(store, words[i]);
    }
    return end_list(store, state);
}

struct tw_exec_fds tw_exec_store_fds(const struct tw_exec_store *store, uint32_t fds)
{
    struct tw_exec_list words = tw_exec_store_list(store, fds);

    return (struct tw_exec_fds){words.items, words.count / FD_WORDS, words.state};
}

struct tw_exec_fd tw_exec_fds_get(struct tw_exec_fds fds, uint32_t index)
{
    struct tw_exec_fd fd;

    memcpy(&fd, (const char *)fds.items + index * sizeof(fd), sizeof(fd));
    return fd;
}

struct expansion {
    struct tw_exec_store *store;
    const struct tw_value *files;
    int state;
    int count;
};

/* Reads a word as GCC does, with quotes and backslashes. Returns what follows it. */
static const char *read_word(struct tw_exec_store *store, const char *at)
{
    char quote = '\0';

    store->word.length = 0;
    for (; *at && (quote || !strchr(" \t\r\n\f\v", *at)); at++) {
        if (*at == '\\' && at[1])
            tw_buffer_add_char(&store->word, *++at);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            tw_buffer_add_char(&store->word, *at);
    }
    return at;
}

static const struct tw_value *find_content(const struct tw_value *files, const char *path)
{
    for (const struct tw_value *file = tw_value_first(files); file; file = tw_value_next(file)) {
        const char *other;

        if (tw_value_bytes(tw_value_get(file, TW_FIELD_PATH), &other, NULL) == TW_OK &&
            strcmp(other, path) == 0)
            return tw_value_get(file, TW_FIELD_CONTENT);
    }
    return NULL;
}

static void expand_argument(struct expansion *expansion, uint32_t argument)
{
    struct tw_exec_store *store = expansion->store;
    const char *word = tw_exec_store_text(store, argument);
    const struct tw_value *content = *word == '@' ? find_content(expansion->files, word + 1) : NULL;
    const char *at;
    int state = read_text(content, &at, NULL);
    bool readable = state < TW_ERROR;

    if (state == TW_PARTIAL || (readable && expansion->count == MAX_EXPANSIONS))
        expansion->state = TW_PARTIAL;
    else if (state == TW_REDACTED && expansion->state == TW_OK)
        expansion->state = TW_REDACTED;
    if (!readable || expansion->count == MAX_EXPANSIONS) {
        push_item(store, argument);
        return;
    }
    expansion->count++;
    while (*(at += strspn(at, " \t\r\n\f\v"))) {
        at = read_word(store, at);
        expand_argument(expansion,
                        tw_exec_store_add_text(store, store->word.data, store->word.length));
    }
}

uint32_t tw_exec_store_add_expanded(struct tw_exec_store *store, uint32_t argv,
                                    const struct tw_value *response_files)
{
    struct tw_exec_list list = tw_exec_store_list(store, argv);
    struct expansion expansion = {store, response_files, list.state, 0};

    if (!argv || tw_value_count(response_files) == 0)
        return argv;
    store->items.count = 0;
    for (uint32_t i = 0; i < list.count; i++)
        expand_argument(&expansion, list.items[i]);
    return end_list(store, expansion.state);
}
