/* Tells the files that a build is about from those that its tools keep for themselves. */
#ifndef TRACEWIRE_SDK_FILE_KIND_H
#define TRACEWIRE_SDK_FILE_KIND_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of two kinds that apply, the later one counts. For temporary files see tw_file_is_temporary. */
enum tw_file_kind {
    TW_FILE_ORDINARY,
    TW_FILE_NOTE,    /* says something about an output: a depfile, Kbuild's .cmd file, a log */
    TW_FILE_PACKAGE, /* an installed package's, as in node_modules */
    TW_FILE_HELPER,  /* a script or a setting that the build system brought or generated */
    TW_FILE_TRIAL,   /* Autoconf, CMake or Meson tried the compiler out with it */
    TW_FILE_STATE,   /* a tool's own bookkeeping, such as .ninja_log or what is in .git */
    TW_FILE_CACHE,
};

/* Whether a file of that kind carries nothing from one step of a build to another. */
static inline bool tw_file_kind_is_private(enum tw_file_kind kind)
{
    return kind >= TW_FILE_TRIAL;
}

/* What the names in a path or an argument say by themselves. tw_accesses_kind knows more. */
enum tw_file_kind tw_file_kind_by_name(const char *path);

/* Whether any name in a path or an argument is of the kind TW_FILE_TRIAL. */
bool tw_file_is_trial(const char *path);

/* If a program's use of a path shows a folder to be a cache, how far up that is; otherwise 0. */
int tw_file_kind_find_cache(const char *program, const char *exe, const char *path);

#ifdef __cplusplus
}
#endif

#endif
