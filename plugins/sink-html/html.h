/* The page is a fixed script and the data that these functions add to the report, as JSON. */
#ifndef HTML_H
#define HTML_H

#include "answers/failure/failure.h"
#include "answers/footprint/footprint.h"
#include "answers/speed/speed.h"

/* Of one program's error output. */
#define MOST_MESSAGE_BYTES 4000

struct html {
    struct tw_file_report files;
    struct tw_evidence evidence;
    struct speed speed;
    struct footprint footprint;
    struct tw_idmap messages; /* by node: its error output, as a text of the tree */
    size_t message_bytes;
    struct tw_buffer text; /* scratch */
    struct tw_failures failures;
};

/* Adds traced text as a JSON string, escaped as on a terminal but for its newlines. */
void write_traced(struct html *html, const char *key, const char *text, size_t limit);

/* The same for a path, from the folder in which the command started if that is near. */
void write_path(struct html *html, const char *key, const char *path);

/* The name of an exec, and its command line. */
void write_name(struct html *html, const char *key, uint32_t node);
void write_command(struct html *html, const char *key, uint32_t node);

/* These return 0 or -ENOMEM. */
int write_outcome(struct html *html);
int write_outside(struct html *html);
int write_steps(struct html *html);

#endif
