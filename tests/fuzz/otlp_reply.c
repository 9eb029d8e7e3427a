/* Reads any bytes as a receiver's answer, and as a TRACEPARENT. */
#include "fuzz.h"
#include "reply.h"
#include "trace_context.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct trace_context context = {0};
    struct reply reply;

    for (int is_success = 0; is_success <= 1; is_success++) {
        reply_init(&reply, (const char *)data, size, is_success);
        if (strlen(reply.message) > size || (reply.rejected && !is_success))
            abort();
    }
    if ((trace_context_join(&context, text, text) == 0) != context.has_parent)
        abort();
    free(text);
    return 0;
}
