/* A date, an age or a duration, as --since and --time-limit take them. */
#include "support/moment.h"
#include "fuzz.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/duration.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    int64_t result;

    moment_parse(text, 1800000000 * TW_SECOND, &result);
    if (tw_duration_parse(text, &result) == 0 && result < 0)
        abort();
    free(text);
    return 0;
}
