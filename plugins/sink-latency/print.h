/* The answer, from tables that are sorted. */
#ifndef LATENCY_PRINT_H
#define LATENCY_PRINT_H

#include "tables.h"

#include <tracewire/sdk/report/report.h>

#include <stdio.h>

void print_text(struct tw_report *report, const struct tables *tables, uint64_t events);
void print_json(struct tw_report *report, const struct tables *tables);

/* Up to ERANGE an errno is the same on every architecture in use. Above it, only the trace can
 * tell. */
static inline struct tw_description error_name(const struct tables *tables,
                                               const struct error_count *error)
{
    struct tw_description name;

    if (error->name)
        snprintf(name.text, sizeof(name.text), "%s",
                 tw_intern_get(&tables->names, error->name, NULL));
    else if (error->error <= ERANGE)
        name = tw_describe_errno(error->error);
    else
        snprintf(name.text, sizeof(name.text), "errno %u", error->error);
    return name;
}

#endif
