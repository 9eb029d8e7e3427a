#include "html.h"

#include <tracewire/sdk/text/text.h>

#define MOST_COMMAND_BYTES 2000

static void write_scratch(struct html *html, const char *key)
{
    struct tw_buffer *out = &html->files.report.out;

    tw_json_write_string(out, key, tw_buffer_string(&html->text));
    out->failed |= html->text.failed;
    tw_buffer_clear(&html->text);
}

void write_traced(struct html *html, const char *key, const char *text, size_t limit)
{
    const char *end = text + tw_text_cut(text, strlen(text), limit);

    for (const char *line = text; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));

        tw_text_escape(&html->text, line, (size_t)((newline ? newline : end) - line));
        tw_buffer_add_repeated(&html->text, '\n', newline != NULL);
        line = newline ? newline + 1 : end;
    }
    tw_buffer_add_string(&html->text, *end ? " [cut]" : "");
    write_scratch(html, key);
}

void write_path(struct html *html, const char *key, const char *path)
{
    const char *inside = tw_place_below(html->files.places.project, path);

    path = inside && *inside && tw_place_of(&html->files.places, path) == TW_PLACE_PROJECT ? inside
                                                                                           : path;
    tw_text_escape(&html->text, path, strlen(path));
    write_scratch(html, key);
}

void write_name(struct html *html, const char *key, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(&html->files.report.tree, node);

    tw_text_escape(&html->text, name.text, node ? name.length : 0);
    write_scratch(html, key);
}

void write_command(struct html *html, const char *key, uint32_t node)
{
    const struct tw_exec_tree *tree = &html->files.report.tree;
    struct tw_exec_list words = tw_exec_tree_list(tree, tw_exec_tree_node(tree, node)->argv);
    bool is_cut = words.state != TW_OK && words.state != TW_REDACTED;

    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = tw_exec_tree_text(tree, words.items[i]);
        int state = tw_exec_store_state(&tree->store, words.items[i]);
        size_t room =
            html->text.length < MOST_COMMAND_BYTES ? MOST_COMMAND_BYTES - html->text.length : 0;
        size_t length = tw_text_cut(word, strlen(word), room);

        tw_buffer_add_repeated(&html->text, ' ', i > 0);
        if (length > 0 || !*word)
            tw_text_quote(&html->text, word, length);
        is_cut |= word[length] || state == TW_PARTIAL || state == TW_ERROR;
        if (word[length])
            break;
    }
    tw_buffer_add_string(&html->text, is_cut ? " [cut]" : "");
    write_scratch(html, key);
}
