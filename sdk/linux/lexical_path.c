#include "lexical_path.h"

static void step_up(struct tw_buffer *path, const char *root)
{
    const char *slash = path->length ? memrchr(path->data, '/', path->length) : NULL;

    if (slash && (path->length != strlen(root) || memcmp(path->data, root, path->length) != 0))
        path->length = (size_t)(slash - path->data);
}

/* While it is being built, the path has a slash before each name, so "/" is empty. */
static void add_names(struct tw_buffer *path, const char *root, const char *names)
{
    while (*names) {
        size_t length = (size_t)(strchrnul(names, '/') - names);

        if (length == 2 && names[0] == '.' && names[1] == '.') {
            step_up(path, root);
        } else if (length > 1 || (length == 1 && names[0] != '.')) {
            tw_buffer_add_char(path, '/');
            tw_buffer_add(path, names, length);
        }
        names += length + (names[length] == '/');
    }
}

const char *lexical_path(struct tw_buffer *out, const char *root, const char *base,
                         const char *name)
{
    const char *path;

    if (!root)
        root = "/";
    if (name && *name == '/')
        base = root;
    if (!name || !base || *base != '/')
        return NULL;
    tw_buffer_clear(out);
    if (base[1])
        tw_buffer_add_string(out, base);
    add_names(out, root, name);
    if (!out->length)
        tw_buffer_add_char(out, '/');
    path = tw_buffer_string(out);
    return out->failed ? NULL : path;
}
