/* Short names for execs: the program and what it works on, such as "cc1 deflate.c". */
#ifndef TRACEWIRE_SDK_EXEC_NAME_H
#define TRACEWIRE_SDK_EXEC_NAME_H

#include <tracewire/message.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_EXEC_NAME_SIZE 112

/* The text is traced text, with a NUL after it: escape it before showing it. */
struct tw_exec_name {
    size_t length;
    size_t program_length; /* the text starts with the program, which is "?" if unreadable */
    char text[TW_EXEC_NAME_SIZE];
};

/* Names an exec event. What is too long is cut between characters and ends in "...". */
void tw_exec_name_init(struct tw_exec_name *name, const struct tw_message *exec);

/* Whether a file's name ends like that of something a compiler reads. */
bool tw_exec_name_is_source(const char *path);

/* Whether a program's name is that of a POSIX shell. */
bool tw_exec_name_is_shell(const char *program);

/* Whether it is that of a tool that runs the jobs of a build, such as make, ninja or cargo. */
bool tw_exec_name_is_build_tool(const char *program);

/* Whether a path is one that Autoconf, CMake or Meson uses to try the compiler out. */
bool tw_exec_name_is_probe_path(const char *path);

#ifdef __cplusplus
}
#endif

#endif
