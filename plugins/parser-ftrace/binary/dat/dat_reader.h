/* Reads a part of a trace.dat without ever leaving it. */
#ifndef FTRACE_BINARY_DAT_DAT_READER_H
#define FTRACE_BINARY_DAT_DAT_READER_H

#include "binary/dat/dat.h"

#define DAT_NAME_SIZE 256

/* The ids of version 7's sections, which are also those of the options that point to them. */
enum dat_id {
    DAT_OPTIONS = 0,
    DAT_DATE = 1,
    DAT_CPUSTAT = 2,
    DAT_BUFFER = 3,
    DAT_TRACECLOCK = 4,
    DAT_UNAME = 5,
    DAT_OFFSET = 7,
    DAT_CPUCOUNT = 8,
    DAT_TSC2NSEC = 14,
    DAT_HEADERS = 16,
    DAT_FTRACE_FORMATS = 17,
    DAT_EVENT_FORMATS = 18,
    DAT_KALLSYMS = 19,
    DAT_PRINTK = 20,
    DAT_CMDLINES = 21,
    DAT_BUFFER_TEXT = 22,
    DAT_LAST_BOOT = 24,
    DAT_MODULES = 25,
};

/* The first failure is noted as the capture's damage. Every read after it gives 0, "" or NULL. */
struct dat_reader {
    struct dat *dat;
    uint64_t at;
    uint64_t end;
    char *decompressed; /* a compressed section's bytes, to which `at` and `end` then refer */
    uint64_t section;   /* where that section is */
    bool failed;
};

struct dat_section {
    uint16_t id;
    bool compressed;
    uint64_t start; /* after its header */
    uint64_t size;
};

/* A reader from that offset to the end of the file. */
struct dat_reader dat_reader_at(struct dat *dat, uint64_t offset);

/* A reader of a section that must have that id. Free its `decompressed`. */
struct dat_reader dat_reader_of_section(struct dat *dat, uint64_t offset, enum dat_id id);

void dat_fail(struct dat_reader *reader, const char *what);
void dat_fail_memory(struct dat_reader *reader);

/* Steps over `length` bytes, and returns a reader that borrows them. */
struct dat_reader dat_take_part(struct dat_reader *reader, uint64_t length);

uint64_t dat_take_int(struct dat_reader *reader, size_t size);
void dat_take_name(struct dat_reader *reader, char name[DAT_NAME_SIZE]);
struct dat_section dat_take_section_header(struct dat_reader *reader);

/* `length` bytes and a NUL, to be freed. */
char *dat_take_text(struct dat_reader *reader, uint64_t length);

#endif
