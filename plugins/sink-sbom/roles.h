/* What part a file plays for a program that reads it. */
#ifndef SBOM_ROLES_H
#define SBOM_ROLES_H

#include <tracewire/sdk/report/file_report.h>

/* A file or a package that played several parts is listed under the last. */
enum role { ROLE_NONE, ROLE_TOOL, ROLE_RUNTIME, ROLE_INPUT, ROLE_COUNT };

struct reader {
    const struct tw_file_report *files;
    const struct tw_exec_node *node;
    const char *program, *script;
    bool is_linker, is_linking; /* the second from its first object on */
    struct tw_exec_list args;
};

/* An exec's first read is of the file that was run. */
struct reader reader_of(const struct tw_file_report *files, uint32_t node,
                        const struct tw_access *first_read);

/* Give it the exec's reads in order. */
enum role reader_role_of(struct reader *reader, const struct tw_access *read);

#endif
