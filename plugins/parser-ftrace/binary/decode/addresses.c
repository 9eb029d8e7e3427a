#include "binary/decode/addresses.h"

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

static void table_read(struct addresses *addresses, enum address_table table)
{
    struct address_list *list = &addresses->tables[table];
    char *text = list->text = addresses->read(addresses->context, table);

    list->is_read = true;
    for (char *line; addresses->error == 0 && (line = strsep(&text, "\n"));) {
        char *rest;
        struct address_name entry = {strtoull(line, &rest, 16), NULL};

        /* A reader without the privilege sees every address as 0. */
        if (entry.address)
            entry.name = (table == TABLE_SYMBOLS ? symbol_parse : string_parse)(rest);
        if (entry.name && table == TABLE_SYMBOLS && strcmp(entry.name, "_text") == 0)
            addresses->kernel_start = entry.address;
        if (entry.name)
            addresses->error = TW_ARRAY_ADD(&list->names, entry);
    }
    TW_ARRAY_SORT(&list->names, name_compare);
}

void addresses_finish(struct addresses *addresses)
{
    last_boot_finish(&addresses->last_boot);
    for (int table = 0; table < ADDRESS_TABLES; table++) {
        TW_ARRAY_FINISH(&addresses->tables[table].names);
        free(addresses->tables[table].text);
    }
}

struct place addresses_find(struct addresses *addresses, enum address_table table, uint64_t address)
{
    const struct address_list *list = &addresses->tables[table];
    uint64_t reach = table == TABLE_SYMBOLS ? SYMBOL_SIZE_LIMIT : 0;
    size_t low = 0;

    if (!list->is_read)
        table_read(addresses, table);
    if (addresses->in_last_boot) {
        if (!addresses->tables[TABLE_SYMBOLS].is_read)
            table_read(addresses, TABLE_SYMBOLS);
        address = last_boot_translate(&addresses->last_boot, address, addresses->kernel_start);
    }
    for (size_t high = list->names.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (list->names.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address - list->names.items[low - 1].address > reach)
        return (struct place){0};
    return (struct place){list->names.items[low - 1].name,
                          address - list->names.items[low - 1].address};
}

void place_print(struct tw_buffer *out, struct place place, bool with_offset)
{
    tw_buffer_add_string(out, place.name);
    if (with_offset) {
        tw_buffer_add_string(out, "+0x");
        tw_buffer_add_hex(out, place.offset);
    }
}
