#include "names/quote.h"

#include <tracewire/sdk/base/words.h>

#define DIRECTIVES                                                                                 \
    "define undefine endef ifdef ifndef ifeq ifneq else endif include -include sinclude load "     \
    "-load override export unexport private vpath"

bool quote_suits_make(const char *name)
{
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at < ' ' || strchr("\x7f;=%\\()|", *at))
            return false;
    }
    /* "b&:" would group targets, ".PHONY" is special, and make drops a space at the end. */
    return *name && *name != '~' && !strchr("& ", name[strlen(name) - 1]) &&
           !(*name == '.' && name[1] >= 'A' && name[1] <= 'Z');
}

/* A backslash before a wildcard goes only if the file is there, and one before "]" never does. */
void quote_for_make(struct tw_buffer *out, const char *name)
{
    tw_buffer_add_string(out, tw_word_is_in(name, DIRECTIVES) ? "./" : "");
    for (; *name; name++) {
        if (strchr(" #:*?[$", *name))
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
