/* Which programs --brief leaves out: the small tools that libtool and configure run by the hundred.
 */
#ifndef SINK_LOG_FOLDING_H
#define SINK_LOG_FOLDING_H

#include <tracewire/message.h>

#include <stdbool.h>

/* The innermost such script that a program runs in, or is. */
enum script { SCRIPT_NONE, SCRIPT_HELPER, SCRIPT_CONFIGURE };

struct folding {
    enum script script;
    bool is_script;
    bool is_compiler;
    bool is_minor;
    bool may_fail; /* its status is an answer, as that of grep is */
};

/* `parent_exec` is NULL if that program has ended. */
struct folding folding_of(const struct tw_message *exec, struct folding parent,
                          const struct tw_message *parent_exec);

/* Whether a program that ended so is left out. */
bool folding_hides(struct folding folding, const struct tw_message *end);

#endif
