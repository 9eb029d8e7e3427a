#include "search_paths.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/text.h>

enum variable { ANY_LANGUAGE, C, CPLUS, OBJC, OBJCPLUS, LIBRARIES, VARIABLES };

static const struct {
    const char *assignment;
    const char *option;
} variables[VARIABLES] = {
    [ANY_LANGUAGE] = {"CPATH=", "-I"},
    [C] = {"C_INCLUDE_PATH=", "-isystem"},
    [CPLUS] = {"CPLUS_INCLUDE_PATH=", "-isystem"},
    [OBJC] = {"OBJC_INCLUDE_PATH=", "-isystem"},
    [OBJCPLUS] = {"OBJCPLUS_INCLUDE_PATH=", "-isystem"},
    [LIBRARIES] = {"LIBRARY_PATH=", "-L"},
};

int search_paths_keep(struct search_paths *paths, struct tw_exec_tree *tree,
                      const struct tw_message *exec)
{
    for (const struct tw_value *item = tw_value_first(tw_message_get(exec, TW_FIELD_ENV)); item;
         item = tw_value_next(item)) {
        const char *entry;

        if (tw_value_bytes(item, &entry, NULL) > TW_REDACTED || !strstr(entry, "PATH="))
            continue;
        for (uint32_t i = 0; i < VARIABLES; i++) {
            uint64_t key = tw_idmap_key(tree->nodes.count - 1, i);

            if (tw_word_starts_with(entry, variables[i].assignment) &&
                !tw_idmap_get(&paths->entries, key) &&
                tw_idmap_put(&paths->entries, key, tw_exec_store_add_value(&tree->store, item)) < 0)
                return -ENOMEM;
        }
    }
    return 0;
}

bool search_paths_are_whole(const struct search_paths *paths, const struct tw_exec_store *store,
                            uint32_t node)
{
    for (uint32_t i = 0; i < VARIABLES; i++) {
        uint32_t entry = tw_idmap_get(&paths->entries, tw_idmap_key(node, i));

        if (entry && tw_exec_store_state(store, entry) != TW_OK)
            return false;
    }
    return true;
}

static enum variable variable_of_language(const struct command *command, const struct word *source)
{
    const char *language = source->language, *extension = tw_word_extension(source->text);

    if (language ? tw_word_starts_with(language, "objective-c++")
                 : tw_word_is_in(extension, "mm M"))
        return OBJCPLUS;
    if (language ? tw_word_starts_with(language, "objective-c") : strcmp(extension, "m") == 0)
        return OBJC;
    if (language)
        return strstr(language, "++") || tw_word_is_in(language, "cu cuda hip") ? CPLUS : C;
    /* g++ takes a .c file for C++. */
    if (tw_word_is_in(extension, "c h"))
        return strstr(tw_word_basename(command->words.items[0].text), "++") ? CPLUS : C;
    return tw_word_is_in(extension, "S sx s") || strchr("fF", *extension) ? C : CPLUS;
}

/* An empty element of a list that is not empty is the current directory. */
static void write_folders(struct tw_buffer *json, const char *option, const char *list)
{
    struct tw_buffer word = {0};

    for (bool more = *list; more; list++) {
        size_t length = strcspn(list, ":");

        tw_buffer_clear(&word);
        tw_buffer_printf(&word, "%s%.*s", option, length ? (int)length : 1, length ? list : ".");
        json->failed |= word.failed;
        if (tw_text_is_utf8(word.data, word.length))
            tw_json_write_bytes(json, NULL, word.data, word.length);
        list += length;
        more = *list;
    }
    tw_buffer_finish(&word);
}

void search_paths_write(const struct search_paths *paths, const struct tw_exec_store *store,
                        uint32_t node, const struct command *command, const struct word *source,
                        struct tw_buffer *json)
{
    bool links = command->mode.stage == STAGE_LINK && (!source || command->sources == 1);

    if (command->tool != TOOL_COMPILER || !command->dialect->is_gnu)
        return;
    for (uint32_t i = 0; i < VARIABLES; i++) {
        uint32_t entry = tw_idmap_get(&paths->entries, tw_idmap_key(node, i));
        bool applies = i == LIBRARIES      ? links
                       : i == ANY_LANGUAGE ? command->sources > 0
                                           : source && i == variable_of_language(command, source);

        if (entry && applies)
            write_folders(json, variables[i].option,
                          tw_exec_env_value(tw_exec_store_text(store, entry)));
    }
}
