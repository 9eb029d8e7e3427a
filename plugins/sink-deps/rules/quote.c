#include "rules/quote.h"

bool quote_suits_make(const char *name)
{
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("\x7f;=%\\()|", *at))
            return false;
    }
    return *name != '~';
}

void quote_for_make(struct tw_buffer *out, const char *name)
{
    for (; *name; name++) {
        if (strchr(" #:*?[]$", *name))
            tw_buffer_add_char(out, *name == '$' ? '$' : '\\');
        tw_buffer_add_char(out, *name);
    }
}

void quote_for_ninja(struct tw_buffer *out, const char *name)
{
    for (; *name; name++) {
        if (strchr(" :$", *name))
            tw_buffer_add_char(out, '$');
        tw_buffer_add_char(out, *name);
    }
}
