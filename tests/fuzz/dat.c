/* A trace.dat. The magic is put in front, so that no input is spent on the text parser. */
#include "fuzz.h"

#include "binary/dat/dat.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *file = malloc(DAT_MAGIC_SIZE + size);

    if (!file)
        abort();
    memcpy(file, DAT_MAGIC, DAT_MAGIC_SIZE);
    memcpy(file + DAT_MAGIC_SIZE, data, size);
    fuzz_run_parser(tw_plugin_entry(0), fuzz_file(file, DAT_MAGIC_SIZE + size), NULL);
    free(file);
    return 0;
}
