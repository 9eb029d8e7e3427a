/* Trace text inside something else: the zlib stream of `atrace -z`, or a string of systrace's JSON.
 */
#ifndef FTRACE_TEXT_INPUT_WRAPPED_H
#define FTRACE_TEXT_INPUT_WRAPPED_H

#include "text/input/parser.h"

#include <tracewire/sdk/base/buffer.h>

enum wrapping { WRAPPING_NONE, WRAPPING_ATRACE, WRAPPING_JSON };

/* What an input that starts like that is wrapped in. */
enum wrapping wrapped_recognize(struct span start);

/* Starts zeroed. */
struct wrapped {
    enum wrapping wrapping;
    struct tw_input *input;
    struct z_stream_s *stream;
    struct json_t *document;
    struct span unread; /* of the text that has been unwrapped */
    struct tw_buffer text;
    bool ended;
    char problem[256]; /* what is wrong with the input, if a call returns -EINVAL */
};

/* These return 0, -EINVAL, -ENOMEM or an error of tw_input_peek. After init, there is some text. */
int wrapped_init(struct wrapped *wrapped, enum wrapping wrapping, struct tw_input *input);

/* Unwraps more text, after what is unread, or else sets `ended`. */
int wrapped_fill(struct wrapped *wrapped);

void wrapped_finish(struct wrapped *wrapped);

#endif
