/*
 * Undoes what the kernel does to the arguments. A script's stack holds
 *
 *     INTERPRETER [ARG] ... INTERPRETER [ARG] FILENAME argv[1] ...
 *
 * with the script's own interpreter last, and an empty argv gets one empty string.
 */
#ifndef EBPF_EXEC_ARGV_H
#define EBPF_EXEC_ARGV_H

#include "decode/assembler.h"

#include <tracewire/message.h>

/* The kernel goes through at most five interpreters, each with one argument. */
#define INTERPRETER_WORD_LIMIT 12

struct exec_argv {
    struct item words[INTERPRETER_WORD_LIMIT]; /* those before the filename, as on the stack */
    size_t word_count;
    struct item rest; /* the strings that were passed, but for a script's argv[0] */
    bool is_split;    /* false if the filename is not where it should be */
};

/*
 * Finds the three parts of a stack that was read up to its top, and sets `is_interpreted` from
 * them. Returns 0, or -EFAULT if they are not all there.
 */
int exec_stack_split(struct exec_facts *facts, const struct item *stack, struct item *argv,
                     struct item *env, struct item *filename);

void exec_argv_split(struct exec_argv *argv, const struct exec_facts *facts,
                     const struct item *stack, const struct item *filename);

/* Adds argv as it was passed. */
void exec_argv_build(struct tw_builder *builder, const struct exec_argv *argv,
                     const struct exec_facts *facts, const struct item *first_arg);

/* Whether the words make exactly this list of interpreters. */
bool exec_argv_has_interpreters(const struct exec_argv *argv, const struct tw_value *interpreters);

/* Adds the interpreters from the words alone, marked if they could be paired in another way. */
void exec_argv_build_interpreters(struct tw_builder *builder, const struct exec_argv *argv);

#endif
