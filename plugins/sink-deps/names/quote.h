/* File names as a build file spells them. */
#ifndef DEPS_QUOTE_H
#define DEPS_QUOTE_H

#include <tracewire/sdk/base/buffer.h>

/* Whether a makefile can name the file at all. */
bool quote_suits_make(const char *name);

void quote_for_make(struct tw_buffer *out, const char *name);
void quote_for_ninja(struct tw_buffer *out, const char *name);

#endif
