/* Runs a fuzz target on every file of a folder, without libFuzzer. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz.h"

static int replay(const char *path)
{
    FILE *file = fopen(path, "rbe");
    struct stat status;
    uint8_t *data = file && fstat(fileno(file), &status) == 0 ? malloc(status.st_size + 1) : NULL;
    int failed = !data || fread(data, 1, status.st_size, file) != (size_t)status.st_size;

    if (failed)
        perror(path);
    else
        LLVMFuzzerTestOneInput(data, status.st_size);
    free(data);
    if (file)
        fclose(file);
    return failed;
}

int main(int argc, char **argv)
{
    char pattern[4096];
    glob_t files;
    int failed = 0;

    snprintf(pattern, sizeof(pattern), "%s/*", argc == 2 ? argv[1] : "");
    if (argc != 2 || glob(pattern, 0, NULL, &files) != 0) {
        fprintf(stderr, "usage: %s FOLDER, which has the seeds\n", program_invocation_name);
        return 1;
    }
    for (size_t i = 0; i < files.gl_pathc; i++)
        failed |= replay(files.gl_pathv[i]);
    printf("replayed %zu seeds\n", files.gl_pathc);
    globfree(&files);
    return failed;
}
