#include "database.h"

#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define ADVICE "; mend or remove it, or give --no-merge"

void database_finish(struct database *database)
{
    tw_intern_finish(&database->texts);
    TW_ARRAY_FINISH(&database->entries);
    tw_idmap_finish(&database->by_output);
    tw_idmap_finish(&database->by_directory);
    tw_buffer_finish(&database->path);
}

/* A traced directory has no symbolic link in it, so a ".." may undo a part of it, and only that. */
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

bool path_is_gone(const char *path)
{
    return access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool path_is_in_go_work_folder(const char *path)
{
    const char *name = strstr(path, "/go-build");

    return name && isdigit((unsigned char)name[strlen("/go-build")]);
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

static int keep_entry(struct database *database, const json_t *object, bool prune)
{
    const char *directory = member(object, "directory"), *output = member(object, "output");
    struct entry entry = {
        .directory = database_add_path(database, directory, "."),
        .file = database_add_path(database, directory, member(object, "file")),
        .output = output ? database_add_path(database, directory, output) : 0,
    };

    if (!entry.directory || !entry.file || (output && !entry.output))
        return -ENOMEM;

    const char *file = tw_intern_get(&database->texts, entry.file, NULL);
    if (is_replaced(database, entry) || (prune && path_is_gone(file)) ||
        (output && path_is_in_go_work_folder(output) && path_is_gone(output)))
        return 0;

    char *json = json_dumps(object, JSON_COMPACT);
    entry.json = json ? tw_intern_add(&database->texts, json, strlen(json)) : 0;
    free(json);
    database->kept++;
    return entry.json ? TW_ARRAY_ADD(&database->entries, entry) : -ENOMEM;
}

static int keep_entries(struct database *database, struct tw_host *host, const char *path,
                        const json_t *list, bool prune)
{
    if (!json_is_array(list))
        return tw_host_fail(host, -EINVAL, "%s: not a list of compile commands" ADVICE, path);
    for (uint32_t i = 0; i < database->entries.count; i++) {
        const struct entry *entry = &database->entries.items[i];

        if (tw_idmap_put(&database->by_directory, tw_idmap_key(entry->file, entry->directory), 1) <
                0 ||
            tw_idmap_put(&database->by_output, tw_idmap_key(entry->file, entry->output), 1) < 0)
            return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *object = json_array_get(list, i);

        if (!member(object, "directory") || !member(object, "file"))
            return tw_host_fail(host, -EINVAL, "%s: entry %zu lacks its directory or file" ADVICE,
                                path, i + 1);
        if (keep_entry(database, object, prune) < 0)
            return tw_host_fail(host, -ENOMEM, "out of memory");
    }
    return 0;
}

static int read_file(const char *path, struct tw_buffer *content)
{
    FILE *file = fopen(path, "re");
    char *room;

    if (!file)
        return -errno;
    while (!feof(file) && !ferror(file) && (room = tw_buffer_reserve(content, BUFSIZ)))
        content->length += fread(room, 1, BUFSIZ, file);

    int error = content->failed ? -ENOMEM : ferror(file) ? -EIO : 0;
    fclose(file);
    return error;
}

/* The core compresses an output whose name ends in .zst. */
static int decompress(struct tw_buffer *content)
{
    ZSTD_inBuffer in = {content->data, content->length, 0};
    ZSTD_DCtx *context = ZSTD_createDCtx();
    struct tw_buffer plain = {0};
    int error = 0;

    for (size_t left = 1; error == 0 && (left > 0 || in.pos < in.size);) {
        ZSTD_outBuffer out = {tw_buffer_reserve(&plain, BUFSIZ), BUFSIZ, 0};
        size_t before = in.pos;

        if (!context || !out.dst)
            error = -ENOMEM;
        else if (ZSTD_isError(left = ZSTD_decompressStream(context, &out, &in)) ||
                 (out.pos == 0 && in.pos == before))
            error = -EBADMSG;
        plain.length += out.pos;
    }
    ZSTD_freeDCtx(context);
    tw_buffer_finish(content);
    *content = plain;
    return error;
}

static int merge_text(struct database *database, struct tw_host *host, const char *path,
                      struct tw_buffer *content, bool prune)
{
    const char *text = tw_buffer_string(content);
    size_t start = tw_text_bom_length(text, content->length);
    json_error_t problem;

    if (tw_word_starts_with(text, "\xff\xfe") || tw_word_starts_with(text, "\xfe\xff"))
        return tw_host_fail(host, -EINVAL, "%s: it is in UTF-16, not UTF-8" ADVICE, path);
    if (start + strspn(text + start, " \t\r\n") == content->length)
        return 0;

    json_t *list = json_loadb(text + start, content->length - start, JSON_DECODE_ANY, &problem);
    if (!list)
        return tw_host_fail(host, -EINVAL, "%s:%d:%d: %s" ADVICE, path, problem.line,
                            problem.column, problem.text);

    int error = keep_entries(database, host, path, list, prune);
    json_decref(list);
    return error;
}

int database_merge(struct database *database, struct tw_host *host, const char *path, bool prune)
{
    struct tw_buffer content = {0};
    struct stat status;

    if (stat(path, &status) < 0 ? errno == ENOENT : !S_ISREG(status.st_mode))
        return 0;

    int error = read_file(path, &content);
    if (error == 0 && tw_word_starts_with(tw_buffer_string(&content), "\x28\xb5\x2f\xfd"))
        error = decompress(&content);
    if (error == -EBADMSG)
        tw_host_fail(host, error, "%s: its compressed data is damaged or cut short" ADVICE, path);
    else if (error < 0)
        tw_host_fail(host, error, "%s: cannot read it to merge: %s", path, strerror(-error));
    else
        error = merge_text(database, host, path, &content, prune);
    tw_buffer_finish(&content);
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
    order = order ? order : compare_texts(texts, a->json, b->json);
    order = order ? order : TW_ARRAY_ORDER(b->node, a->node);
    return order ? order : TW_ARRAY_ORDER((int)b->source, (int)a->source);
}

void database_sort(struct database *database)
{
    struct entry *entries = database->entries.items;
    uint32_t count = 0;

    tw_intern_seal(&database->texts);
    if (database->entries.count > 0)
        qsort_r(entries, database->entries.count, sizeof(*entries), compare_entries,
                &database->texts);
    for (uint32_t i = 0; i < database->entries.count; i++) {
        if (count == 0 || entries[i].json || entries[i].file != entries[count - 1].file ||
            entries[i].output != entries[count - 1].output)
            entries[count++] = entries[i];
    }
    database->entries.count = count;
}
