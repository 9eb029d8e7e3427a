#include "tables.h"

void tables_finish(struct tables *tables)
{
    for (uint32_t i = 0; i < tables->rows.count; i++) {
        tw_histogram_finish(&tables->rows.items[i].times);
        free(tables->rows.items[i].by_error.items);
    }
    free(tables->rows.items);
    tw_intern_finish(&tables->names);
    tw_idmap_finish(&tables->by_key);
    tw_idmap_finish(&tables->error_names);
}

uint32_t tables_name(struct tables *tables, const char *text)
{
    return text ? tw_intern_add(&tables->names, text, strlen(text)) : 0;
}

uint32_t tables_name_again(struct tables *tables, const char *text, uint32_t usual)
{
    bool is_usual = text && usual && strcmp(text, tw_intern_get(&tables->names, usual, NULL)) == 0;

    return is_usual ? usual : tables_name(tables, text);
}

uint32_t tables_add_row(struct tables *tables, enum table table, uint32_t name, int64_t number)
{
    struct row row = {.table = table, .name = name, .number = number};

    return TW_ARRAY_ADD(&tables->rows, row) < 0 ? 0 : tables->rows.count;
}

uint32_t tables_find_row(struct tables *tables, enum table table, uint32_t name, int32_t number)
{
    uint64_t key = tw_idmap_key(name * TABLE_COUNT + table, number);
    uint32_t row = tw_idmap_get(&tables->by_key, key);

    if (row)
        return row;
    row = tables_add_row(tables, table, name, number);
    return tw_idmap_put(&tables->by_key, key, row) < 0 ? 0 : row;
}

static int count_error(const struct tables *tables, struct row *row, uint32_t error)
{
    row->errors++;
    for (uint32_t i = 0; i < row->by_error.count; i++) {
        if (row->by_error.items[i].error == error) {
            row->by_error.items[i].count++;
            return 0;
        }
    }
    return TW_ARRAY_ADD(&row->by_error,
                        (struct error_count){error, tw_idmap_get(&tables->error_names, error), 1});
}

int tables_count(struct tables *tables, const struct sample *sample)
{
    if (!sample->row)
        return -ENOMEM;

    struct row *row = tables_row(tables, sample->row);
    if (row->times.count == 0 || sample->duration_ns > row->worst.duration_ns)
        row->worst = *sample;
    if (sample->error && count_error(tables, row, sample->error) < 0)
        return -ENOMEM;
    return tw_histogram_add(&row->times, sample->duration_ns);
}

/* One long wait matters more than many short ones. Elsewhere it is the time in all. */
static long double weight(const struct row *row)
{
    if (row->table == WAKEUPS || row->table == TRACERS)
        return row->times.max;
    return row->table == FUNCTIONS ? row->self_ns : row->times.sum;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = TW_ARRAY_ORDER(a->table, b->table);

    order = order ? order : TW_ARRAY_ORDER(!a->times.count, !b->times.count);
    order = order ? order : TW_ARRAY_ORDER(weight(b), weight(a));
    order = order ? order : TW_ARRAY_ORDER(a->number, b->number);
    return order ? order : TW_ARRAY_ORDER(a->name, b->name);
}

static int compare_errors(const void *left, const void *right)
{
    const struct error_count *a = left, *b = right;

    return a->count != b->count ? TW_ARRAY_ORDER(b->count, a->count)
                                : TW_ARRAY_ORDER(a->error, b->error);
}

void tables_sort(struct tables *tables)
{
    TW_ARRAY_SORT(&tables->rows, compare_rows);
    for (uint32_t i = 0; i < tables->rows.count; i++)
        TW_ARRAY_SORT(&tables->rows.items[i].by_error, compare_errors);
}

const struct row *tables_rows(const struct tables *tables, enum table table, uint32_t *count)
{
    const struct row *first = NULL;

    *count = 0;
    for (uint32_t i = 0; i < tables->rows.count; i++) {
        const struct row *row = &tables->rows.items[i];

        if (row->table == table && row->times.count && ++*count == 1)
            first = row;
    }
    return first;
}
