/* The error output of the programs that failed. */
#ifndef WHY_MESSAGES_H
#define WHY_MESSAGES_H

#include <tracewire/sdk/report/report.h>

/* All zeros is empty. */
struct messages {
    struct tw_idmap events; /* by node: its stderr event, with a reference */
};

void messages_finish(struct messages *messages);

/* Keeps a stderr event. Returns 0 or -ENOMEM. */
int messages_add(struct messages *messages, const struct tw_exec_tree *tree,
                 const struct tw_message *event);

/* Forgets what an exec wrote. */
void messages_drop(struct messages *messages, uint32_t node);

/* What an exec wrote; "" if nothing, and NULL if its source did not collect that. */
const char *messages_text(const struct messages *messages, const struct tw_exec_tree *tree,
                          uint32_t node);

/* Prints up to `lines` lines of it, from its first error on, or all as the JSON member "message".
 */
void messages_print(const struct messages *messages, struct tw_report *report, uint32_t node,
                    uint32_t lines);

#endif
