/* The text of a trace_printk, from the arguments that the kernel packed into a bprint record. */
#ifndef FTRACE_BINARY_PRINTK_H
#define FTRACE_BINARY_PRINTK_H

#include "binary/decoder.h"

/* Puts it in the decoder's scratch. Returns false if that is only its start. */
bool printk_render(struct decoder *decoder, const char *format, struct span arguments);

#endif
