#include "screen/keymap.h"

#include "screen/key.h"

#include <string.h>

#define PANES    (CONTEXT_LIST | CONTEXT_TERMINAL)
#define MENUS    (CONTEXT_POPUP | CONTEXT_DETAILS | CONTEXT_COPY | CONTEXT_BREAKPOINTS | CONTEXT_HITS)
#define POPUPS   (MENUS | CONTEXT_QUIT | CONTEXT_CONFIRM)
#define BROWSING (MENUS | CONTEXT_LIST)

static const struct {
    const char *name;
    unsigned contexts;
    const char *keys;
    const char *help;
} actions[ACTION_COUNT] = {
#define ACTION(id, name, contexts, keys, help) [ACTION_##id] = {name, contexts, keys, help},
#include "screen/actions.def"
#undef ACTION
};

const char *action_name(enum action action)
{
    return actions[action].name;
}

const char *action_help(enum action action)
{
    return actions[action].help;
}

/* Takes a key from the defaults that would hide it. Returns an action that the user gave it too. */
static enum action release_key(struct keymap *keymap, enum action owner, uint32_t code,
                               const bool chosen[ACTION_COUNT])
{
    for (enum action other = ACTION_NONE + 1; other < ACTION_COUNT; other++) {
        uint32_t *keys = keymap->keys[other];

        if (other == owner || !(actions[other].contexts & actions[owner].contexts))
            continue;
        for (size_t i = 0; i < KEYS_PER_ACTION; i++) {
            if (keys[i] != code)
                continue;
            if (chosen[other])
                return other;
            memmove(keys + i, keys + i + 1, (KEYS_PER_ACTION - 1 - i) * sizeof(*keys));
            keys[KEYS_PER_ACTION - 1] = 0;
        }
    }
    return ACTION_NONE;
}

static int bind_keys(struct keymap *keymap, struct tw_host *host, enum action action,
                     const char *names, const bool chosen[ACTION_COUNT])
{
    const char *name = actions[action].name;
    size_t count = 0;

    memset(keymap->keys[action], 0, sizeof(keymap->keys[action]));
    while (*(names += strspn(names, " "))) {
        int length = (int)strcspn(names, " ");
        uint32_t code = key_parse(names, length);
        enum action rival;

        if (!code)
            return tw_host_fail_option(host, "keys",
                                       "%s: '%.*s' is not a key such as x, f2, pgdn or ctrl+x",
                                       name, length, names);
        if (count == KEYS_PER_ACTION)
            return tw_host_fail_option(host, "keys", "%s: more than %d keys", name,
                                       KEYS_PER_ACTION);
        rival = release_key(keymap, action, code, chosen);
        if (rival)
            return tw_host_fail_option(host, "keys", "'%.*s' is given to both %s and %s", length,
                                       names, actions[rival].name, name);
        keymap->keys[action][count++] = code;
        names += length;
    }
    return 0;
}

static int fail_unknown(struct tw_host *host, const char *name)
{
    const char *names[ACTION_COUNT] = {NULL}, *nearest;

    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        names[action - 1] = actions[action].name;
    nearest = tw_nearest_name(name, names);
    if (nearest)
        return tw_host_fail_option(host, "keys", "unknown action '%s'; did you mean '%s'?", name,
                                   nearest);
    return tw_host_fail_option(host, "keys", "unknown action '%s'; F1 lists them", name);
}

int keymap_init(struct keymap *keymap, struct tw_host *host)
{
    const struct tw_value *item = tw_value_first(tw_host_option(host, "keys"));
    bool chosen[ACTION_COUNT] = {false};
    int error = 0;

    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT && !error; action++)
        error = bind_keys(keymap, host, action, actions[action].keys, chosen);
    for (; item && !error; item = tw_value_next(item)) {
        const char *name = tw_value_key(item, NULL), *keys = "";
        enum action action = ACTION_NONE + 1;

        while (action < ACTION_COUNT && strcmp(actions[action].name, name) != 0)
            action++;
        if (action == ACTION_COUNT)
            return fail_unknown(host, name);
        tw_value_bytes(item, &keys, NULL);
        error = bind_keys(keymap, host, action, keys, chosen);
        chosen[action] = true;
    }
    return error;
}

enum action keymap_find(const struct keymap *keymap, enum context context, uint32_t code)
{
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        for (size_t i = 0; i < KEYS_PER_ACTION && actions[action].contexts & context; i++) {
            if (keymap->keys[action][i] == code)
                return action;
        }
    }
    return ACTION_NONE;
}
