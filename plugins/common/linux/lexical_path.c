#include "lexical_path.h"

#include <tracewire/sdk/graph/places.h>

const char *lexical_path(struct tw_buffer *out, const char *root, const char *base,
                         const char *name)
{
    if (name && *name == '/')
        base = root ? root : "/";
    if (!name || !base || *base != '/')
        return NULL;

    /* What is already in the buffer is out of the reach of "..". */
    const char *inside = root && root[1] ? tw_place_below(root, base) : NULL;
    tw_buffer_clear(out);
    if (inside)
        tw_buffer_add_string(out, root);
    tw_place_add_absolute(out, inside ? inside : base, name);
    if (out->length > 1 && out->data[out->length - 1] == '/')
        out->length--;

    const char *path = tw_buffer_string(out);
    return out->failed ? NULL : path;
}
