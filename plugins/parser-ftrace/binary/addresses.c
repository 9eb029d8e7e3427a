#include "binary/addresses.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* kallsyms has no sizes. An address this far past a symbol is in something that it does not list.
 */
#define SYMBOL_SIZE_LIMIT (256U << 10)

/* " T name", perhaps with a module after it. */
static const char *symbol_parse(char *rest)
{
    if (rest[0] != ' ' || rest[1] == '\0' || rest[2] != ' ')
        return NULL;
    char *name = rest + 3;

    /* Absolute symbols are not addresses, and Arm's $x and $d only mark code and data. */
    if (rest[1] == 'A' || rest[1] == 'a' || name[0] == '$')
        return NULL;
    name[strcspn(name, " \t\r")] = '\0';
    return name;
}

/* ` : "text"`, in which the kernel escapes only newlines, tabs and quotes. */
static const char *string_parse(char *rest)
{
    char *open = strchr(rest, '"');
    char *close = strrchr(rest, '"');

    if (open == close)
        return NULL;
    char *out = rest;
    for (const char *in = open + 1; in < close; in++) {
        if (in[0] == '\\' && in + 1 < close && strchr("nt\"", in[1])) {
            in++;
            *out++ = *in == 'n' ? '\n' : *in == 't' ? '\t' : '"';
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return rest;
}

/* Among the names of one address the file's first comes last, where a search ends. */
static int name_compare(const void *left, const void *right)
{
    const struct address_name *a = left;
    const struct address_name *b = right;

    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->name < b->name) - (a->name > b->name);
}

static int addresses_parse(struct addresses *table, char *text, const char *(*parse)(char *rest))
{
    size_t lines = 1;

    *table = (struct addresses){.text = text};
    if (!text)
        return 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines += at[1] != '\n';
    table->names = calloc(lines, sizeof(*table->names));
    if (!table->names)
        return -ENOMEM;

    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        /* A reader without the privilege sees every address as 0. */
        const char *name = address ? parse(rest) : NULL;

        if (name)
            table->names[table->count++] = (struct address_name){address, name};
    }
    qsort(table->names, table->count, sizeof(*table->names), name_compare);
    return 0;
}

int addresses_parse_symbols(struct addresses *table, char *text)
{
    return addresses_parse(table, text, symbol_parse);
}

int addresses_parse_strings(struct addresses *table, char *text)
{
    return addresses_parse(table, text, string_parse);
}

void addresses_finish(struct addresses *table)
{
    free(table->names);
    free(table->text);
}

static const struct address_name *addresses_find(const struct addresses *table, uint64_t address,
                                                 uint64_t reach)
{
    size_t low = 0;
    size_t high = table->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (table->names[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address - table->names[low - 1].address > reach)
        return NULL;
    return &table->names[low - 1];
}

const struct address_name *addresses_find_symbol(const struct addresses *table, uint64_t address)
{
    return addresses_find(table, address, SYMBOL_SIZE_LIMIT);
}

const struct address_name *addresses_find_string(const struct addresses *table, uint64_t address)
{
    return addresses_find(table, address, 0);
}

void address_name_print(struct tw_buffer *out, const struct address_name *found, uint64_t address,
                        bool with_offset)
{
    tw_buffer_add_string(out, found->name);
    if (with_offset) {
        tw_buffer_add_string(out, "+0x");
        tw_buffer_add_hex(out, address - found->address);
    }
}
