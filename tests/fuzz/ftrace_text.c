/* Trace text, read through a few real formats or, for one size in four, with none. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const with_formats[] = {"formats", FUZZ_FORMATS, NULL};

    fuzz_run_parser(tw_plugin_entry(0), fuzz_file(data, size), size % 4 ? with_formats : NULL);
    return 0;
}
