/* Hides secrets in messages. This is what --redact and the redact transform use. */
#ifndef TRACEWIRE_REDACT_H
#define TRACEWIRE_REDACT_H

#include <tracewire/message.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * A redactor remembers the secrets that it has found, so as to hide later copies of them. Give it
 * every message, in order and from one thread at a time.
 */
struct tw_redactor;

/* The pattern that stands for all that --redact-secrets hides. */
#define TW_REDACT_SECRETS "@secrets"

/* Create returns NULL without memory. Destroy accepts NULL. */
struct tw_redactor *tw_redactor_create(void);
void tw_redactor_destroy(struct tw_redactor *redactor);

/* Adds a glob for the names to hide, or TW_REDACT_SECRETS. Returns 0, -EINVAL or -ENOMEM. */
int tw_redactor_add(struct tw_redactor *redactor, const char *pattern);

/*
 * Borrows a message, and returns a new reference: to a redacted copy, or to the same message if it
 * holds no secret. It returns NULL with errno set on failure. Do not show the message then.
 */
const struct tw_message *tw_redactor_apply(struct tw_redactor *redactor,
                                           const struct tw_message *message);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
