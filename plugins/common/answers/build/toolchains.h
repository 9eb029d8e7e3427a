/* Compilers and the like that are installed outside the system's folders, as below ~/.rustup. */
#ifndef ANSWERS_TOOLCHAINS_H
#define ANSWERS_TOOLCHAINS_H

#include <tracewire/sdk/report/file_report.h>

/* Adds each folder with a bin that has a program of the run. Returns 0 or -ENOMEM. */
int tw_toolchains_find(struct tw_intern *folders, const struct tw_file_report *files);

/* Whether a path is below one of the folders. */
bool tw_folders_hold(const struct tw_intern *folders, const char *path);

#endif
