/* The frame of a report that also answers from file events. */
#ifndef TRACEWIRE_SDK_FILE_REPORT_H
#define TRACEWIRE_SDK_FILE_REPORT_H

#include <tracewire/sdk/graph/accesses.h>
#include <tracewire/sdk/graph/places.h>
#include <tracewire/sdk/report/report.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TW_FILE_REPORT_FILTER TW_REPORT_FILTER "," TW_EVENT_FILE

/* The first member of such a sink's instance, which tw_report_create makes. */
struct tw_file_report {
    struct tw_report report;
    struct tw_accesses accesses;
    struct tw_places places; /* of the first source, from tw_file_report_begin on */
    bool has_files;          /* from then on: whether the trace has file events */
};

/* Calls tw_sink_need as the last thing in create, and destroys the report if that fails. */
int tw_file_report_need(struct tw_file_report *report, const char *kind);

/* Use these two as the descriptor's destroy and write. */
void tw_file_report_destroy(void *instance);
int tw_file_report_write(void *instance, const struct tw_message *message);

/* Call it in place of tw_report_begin. It adds caveats for file events that may be missing. */
void tw_file_report_begin(struct tw_file_report *report, const char *name);

/* Returns 0 if the trace has file events, and otherwise fails with a message that names the flag.
 */
int tw_file_report_require(const struct tw_file_report *report);

/* Adds a path as a shell word, from the folder in which the command started if that is near. */
void tw_file_report_path(struct tw_file_report *report, const char *path);

#ifdef __cplusplus
}
#endif

#endif
