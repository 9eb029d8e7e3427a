/* A table of mounts, and a path that is looked up in it. */
#include "fuzz.h"
#include "mounts/mounts.h"

#include <fcntl.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mounts mounts = {0};
    struct tw_buffer out = {0};

    mounts_read(&mounts, AT_FDCWD, fuzz_file(data, size), size % 2 ? "/root" : NULL);
    mounts_translate(&mounts, &mounts, "/src/tmp/x", (int)(size % 3) * 11, &out);
    mounts_finish(&mounts);
    tw_buffer_finish(&out);
    return 0;
}
