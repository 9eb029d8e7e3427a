/* Pipeline files: whatever loads must print as a file that loads, and prints the same again. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "runtime/pipeline/pipeline.h"

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "flag", NULL, "true", ""),      TW_OPTION(INT, "count", "N", NULL, ""),
    TW_OPTION(SIZE, "size", "SIZE", "1K", ""),      TW_OPTION(STRING, "text", "TEXT", NULL, ""),
    TW_OPTION(CHOICE, "mode", "on|off|x", "x", ""), TW_OPTION(LIST, "list", "TEXT", NULL, ""),
    TW_OPTION(MAP, "map", "KEY=VALUE", NULL, ""),
};

static int run(void *instance)
{
    return instance == NULL;
}

static int write_message(void *instance, const struct tw_message *message)
{
    return instance == message;
}

static int transform(void *instance, const struct tw_message *message,
                     const struct tw_message **replacement)
{
    (void)instance, (void)message, (void)replacement;
    return TW_PASS;
}

/* A plugin called "a" in each role, with every type of option, and none from the disk. */
static struct tw_pipeline *create_pipeline(void)
{
    struct tw_pipeline *pipeline = tw_pipeline_create();
    struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(BACKEND),
        .name = "a",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .run = run,
        .write = write_message,
        .transform = transform,
    };

    if (!pipeline || strings_append(&pipeline->loader.folders, "/dev/null") < 0)
        abort();
    pipeline->loader.complete = true;
    for (; plugin.role <= TW_ROLE_TRANSFORM; plugin.role++) {
        if (tw_pipeline_add_builtin(pipeline, &plugin) < 0)
            abort();
    }
    return pipeline;
}

/* The file as it prints, or NULL if it does not load. */
static char *load_and_print(const void *data, size_t size)
{
    struct tw_pipeline *pipeline = create_pipeline();
    int fd = memfd_create("printed", MFD_CLOEXEC);
    char *text = NULL;

    /* An unknown kind is refused only by the printing, once every source has been named. */
    if (tw_pipeline_load(pipeline, fuzz_file(data, size)) == 0 &&
        tw_pipeline_print(pipeline, fd) == 0) {
        off_t length = lseek(fd, 0, SEEK_CUR);

        text = calloc(length + 1, 1);
        if (!text || !length || pread(fd, text, length, 0) != length)
            abort();
        tw_pipeline_check(pipeline);
    } else if (!*tw_pipeline_error(pipeline) || strchr(tw_pipeline_error(pipeline), '\n')) {
        abort();
    }
    close(fd);
    tw_pipeline_destroy(pipeline);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *first = load_and_print(data, size), *second;

    /* Printing expands aliases, and may pass the limit on a file's size. */
    if (first && strlen(first) < 1 << 20) {
        second = load_and_print(first, strlen(first));
        if (!second || strcmp(first, second) != 0)
            abort();
        free(second);
    }
    free(first);
    return 0;
}
