#include "database.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tracewire/sdk/base/words.h>

#define ADVICE "; mend or remove it, or give --no-merge"

void database_finish(struct database *database)
{
    tw_intern_finish(&database->texts);
    free(database->entries.items);
    tw_idmap_finish(&database->by_output);
    tw_idmap_finish(&database->by_directory);
    tw_buffer_finish(&database->path);
}

/* A traced directory has no symbolic link in it, so a ".." may undo a part of it but of no other.
 */
uint32_t database_add_path(struct database *database, const char *directory, const char *path)
{
    struct tw_buffer *out = &database->path;
    size_t length = *path == '/' ? 0 : strlen(directory);
    bool within_directory = true;

    tw_buffer_clear(out);
    tw_buffer_add(out, directory, length - (length > 0 && directory[length - 1] == '/'));
    for (; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && tw_word_starts_with(path, "..") && within_directory) {
            while (out->length > 0 && out->data[--out->length] != '/')
                continue;
        } else if (length != 1 || *path != '.') {
            tw_buffer_add_char(out, '/');
            tw_buffer_add(out, path, length);
            within_directory = false;
        }
    }
    return out->failed ? 0 : tw_intern_add(&database->texts, out->data, out->length);
}

bool database_put(struct database *database, struct entry entry)
{
    uint32_t place = tw_idmap_get(&database->by_output, tw_idmap_key(entry.file, entry.output));

    if (place)
        database->entries.items[place - 1] = entry;
    else if (TW_ARRAY_PUSH(&database->entries, entry))
        place = database->entries.count;
    return place &&
           tw_idmap_put(&database->by_output, tw_idmap_key(entry.file, entry.output), place) == 0 &&
           tw_idmap_put(&database->by_directory, tw_idmap_key(entry.file, entry.directory),
                        place) == 0;
}

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool is_replaced(const struct database *database, struct entry entry)
{
    /* Some tools name no output, CMake 3.25 among them. */
    return tw_idmap_get(&database->by_output, tw_idmap_key(entry.file, entry.output)) ||
           (!entry.output &&
            tw_idmap_get(&database->by_directory, tw_idmap_key(entry.file, entry.directory)));
}

static bool keep_entry(struct database *database, const json_t *object, bool prune)
{
    const char *directory = member(object, "directory"), *output = member(object, "output");
    struct entry entry = {
        .directory = database_add_path(database, directory, "."),
        .file = database_add_path(database, directory, member(object, "file")),
        .output = output ? database_add_path(database, directory, output) : 0,
    };

    if (!entry.directory || !entry.file || (output && !entry.output))
        return false;
    if (is_replaced(database, entry) ||
        (prune && access(tw_intern_get(&database->texts, entry.file, NULL), F_OK) < 0 &&
         (errno == ENOENT || errno == ENOTDIR)))
        return true;

    char *json = json_dumps(object, JSON_COMPACT);
    entry.json = json ? tw_intern_add(&database->texts, json, strlen(json)) : 0;
    free(json);
    database->kept++;
    return entry.json && TW_ARRAY_PUSH(&database->entries, entry);
}

static int keep_entries(struct database *database, struct tw_host *host, const char *path,
                        const json_t *list, bool prune)
{
    if (!json_is_array(list))
        return tw_host_fail(host, -EINVAL, "%s: not a list of compile commands" ADVICE, path);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);

        if (!member(object, "directory") || !member(object, "file"))
            return tw_host_fail(host, -EINVAL, "%s: entry %zu lacks its directory or file" ADVICE,
                                path, i + 1);
        if (!keep_entry(database, object, prune))
            return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    return 0;
}

int database_merge(struct database *database, struct tw_host *host, const char *path, bool prune)
{
    struct stat status;
    json_error_t problem;

    if (stat(path, &status) < 0 ? errno == ENOENT : !S_ISREG(status.st_mode) || !status.st_size)
        return 0;

    FILE *file = fopen(path, "re");
    if (!file)
        return tw_host_fail(host, -errno, "%s: cannot read it to merge: %m", path);

    json_t *list = json_loadf(file, JSON_DECODE_ANY, &problem);
    fclose(file);
    if (!list)
        return tw_host_fail(host, -EINVAL, "%s:%d:%d: %s" ADVICE, path, problem.line,
                            problem.column, problem.text);

    int error = keep_entries(database, host, path, list, prune);
    json_decref(list);
    return error;
}

static int compare_texts(const struct tw_intern *texts, uint32_t a, uint32_t b)
{
    return strcmp(tw_intern_get(texts, a, NULL), tw_intern_get(texts, b, NULL));
}

static int compare_entries(const void *left, const void *right, void *texts)
{
    const struct entry *a = left, *b = right;
    int order = compare_texts(texts, a->file, b->file);

    order = order ? order : compare_texts(texts, a->output, b->output);
    return order ? order : compare_texts(texts, a->json, b->json);
}

void database_write(struct database *database, struct tw_output *output)
{
    if (database->entries.count > 0)
        qsort_r(database->entries.items, database->entries.count, sizeof(struct entry),
                compare_entries, &database->texts);
    tw_output_write(output, "[", 1);
    for (uint32_t i = 0; i < database->entries.count; i++)
        tw_output_printf(output, "%s\n  %s", i ? "," : "",
                         tw_intern_get(&database->texts, database->entries.items[i].json, NULL));
    tw_output_write(output, "\n]\n", 3);
}
