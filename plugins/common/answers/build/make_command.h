/* The command that has make read its makefiles again. */
#ifndef ANSWERS_MAKE_COMMAND_H
#define ANSWERS_MAKE_COMMAND_H

#include "answers/build/ask.h"

/*
 * Adds to the question's `argv` and `env`, and sets `may_fork`, `lacks_input` and `problem`.
 * Nothing in a recording is taken as code: it gives folders, makefiles, goals and plain values, and
 * if a value could reach a $(shell), make may start no program.
 */
void make_command_add(struct question *question);

#endif
