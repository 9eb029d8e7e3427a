/* Sorts paths by what a build engineer makes of them: the project's, the system's, and so on. */
#ifndef TRACEWIRE_SDK_PLACES_H
#define TRACEWIRE_SDK_PLACES_H

#include <tracewire/sdk/exec/exec_tree.h>

#ifdef __cplusplus
extern "C" {
#endif

enum tw_place {
    TW_PLACE_PROJECT, /* below the folder in which the command started */
    TW_PLACE_OTHER,
    TW_PLACE_HOME,
    TW_PLACE_TEMP,   /* $TMPDIR, /tmp, /var/tmp and /dev/shm */
    TW_PLACE_SYSTEM, /* /usr, /etc, /opt and the like */
    TW_PLACE_KERNEL, /* /proc, /sys and /dev */
    TW_PLACE_COUNT,
};

/* The folders that depend on the run. Each is borrowed from the tree, and "" if it is unknown. */
struct tw_places {
    const char *project;
    const char *home;
    const char *temp;

    /* Their other names, where symbolic links lead to them. */
    const char *linked_project;
    const char *real_home;
    const char *real_temp;
};

/* Takes the folders from what a source's command started with. `source` may be NULL. */
struct tw_places tw_places_of(const struct tw_exec_tree *tree, const struct tw_exec_source *source);

/* The place of an absolute path. Of two folders that hold it, the inner one decides. */
enum tw_place tw_place_of(const struct tw_places *places, const char *path);

/* "project", "other", "home", "temp", "system" or "kernel". */
const char *tw_place_name(enum tw_place place);

/* What follows the folder in a path below it, and "" for the folder itself; otherwise NULL. */
const char *tw_place_below(const char *folder, const char *path);

/* Adds a path as an absolute one without "." or "..", going by its text alone. */
void tw_place_add_absolute(struct tw_buffer *out, const char *folder, const char *path);

/* Adds the way from a folder to a path, with up to two ".."; a longer way stays absolute. */
void tw_place_add_relative(struct tw_buffer *out, const char *folder, const char *path);

#ifdef __cplusplus
}
#endif

#endif
