/*
 * Puts the messages of several inputs in one order, which does not depend on their threads' timing.
 * Inputs whose clocks can be compared form a group, which is merged by time. Groups follow each
 * other in the order of their first inputs. The pieces of a rotated trace follow each other by
 * their numbers.
 */
#ifndef TW_MERGER_H
#define TW_MERGER_H

#include "flow/channel.h"

struct merger;

/* Its channels wake the receiver of `main`. NULL without memory. Destroy takes NULL. */
struct merger *merger_create(const struct channel *main, size_t count);
void merger_destroy(struct merger *merger);

/* The channel for input number `index`. Each has its own, so that none can crowd out another. */
struct channel *merger_channel(struct merger *merger, size_t index);

/* Shares out a limit among the channels. */
void merger_set_limit(struct merger *merger, size_t limit);

/*
 * Gives the next message and its batch's sender, or NULL for the message once that sender has
 * ended. Returns false if it has to wait for an input, or if all have ended.
 */
bool merger_next(struct merger *merger, void **sender, struct tw_message **message);

/* After merger_next returned false: like channel_arm, for the input that it waits for. */
bool merger_arm(struct merger *merger);

#endif
