/* The measured times, by what they were spent on. */
#ifndef LATENCY_TABLES_H
#define LATENCY_TABLES_H

#include <tracewire/sdk/base/histogram.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>

enum table { WAKEUPS, SYSCALLS, BLOCK, IRQS, FUNCTIONS, TRACERS, TABLE_COUNT };

/* One wait, call, request or interrupt. */
struct sample {
    int64_t start_ns; /* -1 if the trace has no times */
    uint64_t duration_ns;
    uint32_t row;
    uint32_t task; /* the delay's number for it; 0 for none, or the idle task */
    int32_t pid;   /* -1 if unknown */
    int16_t cpu;   /* likewise */
    uint16_t error;
};

struct error_count {
    uint32_t error;
    uint32_t name; /* its label, in the pool of names; 0 if the trace gave none */
    uint64_t count;
};

struct row {
    struct tw_histogram times;
    struct sample worst;
    enum table table;
    uint32_t name;    /* in the pool of names */
    int64_t number;   /* a task's pid, an interrupt's number or a tracer's CPU; -1 if it has none */
    const char *type; /* of an interrupt: "irq", "softirq", "vector" or "ipi" */
    uint64_t self_ns; /* of a function */
    uint32_t started_at; /* of a tracer's worst case: a function, in the pool of names */
    uint64_t errors;     /* of a system call or a request */
    TW_ARRAY(struct error_count) by_error;
};

/* All zeros is empty. */
struct tables {
    TW_ARRAY(struct row) rows; /* row number N is item N - 1 */
    struct tw_intern names;
    struct tw_idmap by_key;
    struct tw_idmap error_names;
};

void tables_finish(struct tables *tables);

/* The number of a text in the pool of names; 0 for NULL, or without memory. */
uint32_t tables_name(struct tables *tables, const char *text);

/* The same, but quicker if it is the text that has the number `usual`. */
uint32_t tables_name_again(struct tables *tables, const char *text, uint32_t usual);

/* Adds a row and returns its number; 0 without memory. */
uint32_t tables_add_row(struct tables *tables, enum table table, uint32_t name, int64_t number);

/* The same, unless a row has that table, name and number already. */
uint32_t tables_find_row(struct tables *tables, enum table table, uint32_t name, int32_t number);

static inline struct row *tables_row(struct tables *tables, uint32_t row)
{
    return &tables->rows.items[row - 1];
}

int tables_count(struct tables *tables, const struct sample *sample);

/* Puts the rows in the order in which they are shown. Their numbers mean nothing afterwards. */
void tables_sort(struct tables *tables);

/* The rows of one table that have a sample, once they are sorted. */
const struct row *tables_rows(const struct tables *tables, enum table table, uint32_t *count);

#endif
