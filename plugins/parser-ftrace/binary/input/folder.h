/* Makes a capture of a tracefs folder, or of a copy of one. */
#ifndef FTRACE_BINARY_INPUT_FOLDER_H
#define FTRACE_BINARY_INPUT_FOLDER_H

#include "binary/capture/capture.h"

/* It owns nothing, and must last while the capture is read. */
struct tracefs {
    struct capture *capture;
    int dir;
    bool live;
    bool is_instance; /* the tables that all instances share are two folders up */
};

/* Whether the folder is better read through its raw pages than through its text. */
bool tracefs_has_pages(int dir);

/*
 * The steps before and after the formats are loaded. Each reports its error. `formats_dir`, if not
 * NULL, is where else to look for header_page.
 */
int tracefs_init(struct tracefs *tracefs, struct capture *capture, int dir);
int tracefs_add_cpus(struct tracefs *tracefs, const char *formats_dir);

#endif
