#include "runtime/run/input_files.h"

#include "runtime/io/input.h"

#include <fts.h>
#include <stdio.h>

struct opened_file {
    struct tw_input *input;
    char *path;
};

static const struct written_file *find_output(const struct run *run, const struct stat *status,
                                              bool new_too)
{
    for (size_t i = 0; i < run->written.count; i++) {
        const struct written_file *file = &run->written.items[i];

        if (file->device == status->st_dev && file->inode == status->st_ino &&
            (new_too || !file->is_new))
            return file;
    }
    return NULL;
}

static int refuse(struct source *source)
{
    return tw_host_fail(source->host, -EBUSY, "%s is both an input and an output",
                        source->output_read);
}

/* Links are followed, and files are compared by inode, so no second name hides an output. */
static int search_for_output(struct source *source, const char *path, bool new_too)
{
    const struct written_file *found = NULL;
    const FTSENT *entry;
    FTS *walk;

    if (!source->run->written.count)
        return 0;
    walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return errno == ENOENT ? 0 : -errno;
    while (!found && (entry = fts_read(walk))) {
        if (entry->fts_info == FTS_F)
            found = find_output(source->run, entry->fts_statp, new_too);
    }
    fts_close(walk);
    if (found)
        source->output_read = found->name;
    return found ? refuse(source) : 0;
}

int tw_source_reads(struct tw_host *host, const char *path)
{
    if (!host->source)
        return -EINVAL;
    host->source->names_its_files = true;
    return search_for_output(host->source, path, true);
}

static const char *input_folder(const struct tw_host *host)
{
    if (!host->input || !S_ISDIR(input_status(host->input)->st_mode))
        return NULL;
    return strcmp(host->path, "-") == 0 ? "/dev/stdin" : host->path;
}

int input_files_check(struct source *source)
{
    if (source->output_read)
        return refuse(source);
    if (source->names_its_files || !input_folder(source->host))
        return 0;
    return search_for_output(source, input_folder(source->host), false);
}

int tw_source_open(struct tw_host *host, const char *name, struct tw_input **input)
{
    const char *folder = host->source ? input_folder(host) : NULL;
    struct opened_file file = {0};
    int result;

    *input = NULL;
    if (!folder)
        return tw_host_fail(host, -ENOTDIR, "cannot read %s: the input is not a folder", name);
    if (asprintf(&file.path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) <
        0)
        return error_no_memory(&host->error);
    file.input = input_create(file.path, &host->error);
    result = file.input ? 0 : errno ? -errno : -EIO;
    if (!result && S_ISREG(input_status(file.input)->st_mode))
        result = search_for_output(host->source, file.path, true);
    if (!result && TW_ARRAY_ADD(&host->source->opened, file) < 0)
        result = error_no_memory(&host->error);
    if (result) {
        input_destroy(file.input);
        free(file.path);
        return result;
    }
    input_set_guard(file.input, host->source->may_wait, host);
    host->error.text[0] = '\0'; /* of an earlier name that was tried */
    *input = file.input;
    return 0;
}

void tw_source_close(struct tw_host *host, struct tw_input *input)
{
    for (size_t i = 0; host->source && i < host->source->opened.count; i++) {
        struct opened_file *file = &host->source->opened.items[i];

        if (file->input == input) {
            input_destroy(input);
            free(file->path);
            *file = host->source->opened.items[--host->source->opened.count];
            return;
        }
    }
}

void input_files_init(struct source *source, bool (*may_wait)(void *host))
{
    source->may_wait = may_wait;
    if (source->host->input)
        input_set_guard(source->host->input, may_wait, source->host);
}

void input_files_finish(struct source *source)
{
    for (size_t i = 0; i < source->opened.count; i++) {
        input_destroy(source->opened.items[i].input);
        free(source->opened.items[i].path);
    }
    TW_ARRAY_FINISH(&source->opened);
}
