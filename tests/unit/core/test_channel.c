#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <poll.h>
#include <sys/eventfd.h>

#include "flow/channel.h"

#define SENDERS  4
#define MESSAGES 20000

struct sender {
    struct channel *channel;
    pthread_t thread;
    bool spills;
    int64_t next_expected;
};

static struct tw_message *numbered(struct tw_builder *builder, int64_t number, size_t padding)
{
    static const char zeros[1 << 16];

    tw_build_begin(builder, TW_CLASS_EVENT, "test");
    tw_build_int(builder, "number", number);
    tw_build_bytes(builder, "padding", zeros, padding);
    return tw_build_finish(builder);
}

static void *send_all(void *argument)
{
    struct sender *sender = argument;
    struct tw_builder *builder = tw_builder_create();

    for (int64_t number = 0; number < MESSAGES;) {
        struct batch *batch = batch_create(sender);

        do
            batch_add(batch, numbered(builder, number++, 10));
        while (number % 37 && number < MESSAGES);
        if (!sender->spills || channel_send_or_spill(sender->channel, batch) < 0)
            channel_send(sender->channel, batch);
    }
    tw_builder_destroy(builder);
    return NULL;
}

/* Checks that each sender's messages come whole and in order. Returns the most bytes seen queued.
 */
static size_t receive_all(struct channel *channel)
{
    size_t most = 0;

    for (int64_t left = (int64_t)SENDERS * MESSAGES; left > 0;) {
        struct batch *batch;
        eventfd_t wakes;

        pthread_mutex_lock(&channel->lock);
        most = channel->bytes > most ? channel->bytes : most;
        pthread_mutex_unlock(&channel->lock);
        assert_int_equal(channel_receive(channel, &batch), 0);
        if (!batch && channel_arm(channel, false)) {
            assert_int_equal(poll(&(struct pollfd){channel->wake_fd, POLLIN, 0}, 1, 60000), 1);
            eventfd_read(channel->wake_fd, &wakes);
        }
        for (size_t i = 0; batch && i < batch->count; i++, left--) {
            int64_t number = -1;

            tw_value_int(tw_message_get(batch->messages[i], "number"), &number);
            assert_int_equal(number, ((struct sender *)batch->sender)->next_expected++);
        }
        batch_destroy(batch);
    }
    return most;
}

static void start_senders(struct sender *senders, struct channel *channel, size_t limit,
                          bool spills)
{
    assert_int_equal(channel_init(channel), 0);
    channel_set_limit(channel, limit);
    for (int i = 0; i < SENDERS; i++) {
        senders[i] = (struct sender){.channel = channel, .spills = spills};
        assert_int_equal(pthread_create(&senders[i].thread, NULL, send_all, &senders[i]), 0);
    }
}

static void join_senders(struct sender *senders)
{
    for (int i = 0; i < SENDERS; i++)
        pthread_join(senders[i].thread, NULL);
}

static void a_full_channel_blocks_and_loses_nothing(void **state)
{
    struct sender senders[SENDERS];
    struct channel channel;

    (void)state;
    start_senders(senders, &channel, 32 << 10, false);
    assert_in_range(receive_all(&channel), 1, 32 << 10);
    join_senders(senders);
    channel_finish(&channel);
}

static void an_unlimited_channel_never_blocks(void **state)
{
    struct sender senders[SENDERS];
    struct channel channel;

    (void)state;
    start_senders(senders, &channel, CHANNEL_UNLIMITED, false);
    join_senders(senders);
    assert_true(receive_all(&channel) > (size_t)SENDERS * MESSAGES * 64);
    channel_finish(&channel);
}

static void a_stalled_receiver_makes_senders_spill(void **state)
{
    struct sender senders[SENDERS];
    struct channel channel;

    (void)state;
    start_senders(senders, &channel, 32 << 10, true);
    join_senders(senders);
    assert_true(channel.spill_end > (off_t)SENDERS * MESSAGES * 64);
    receive_all(&channel);
    assert_int_equal(channel.spill_end, 0);
    channel_finish(&channel);
}

static void spilling_goes_on_while_the_receiver_catches_up(void **state)
{
    struct sender senders[SENDERS];
    struct channel channel;

    (void)state;
    start_senders(senders, &channel, 8 << 10, true);
    for (bool spilled = false; !spilled; poll(NULL, 0, 1)) {
        pthread_mutex_lock(&channel.spill_lock);
        spilled = channel.spill_end > 0;
        pthread_mutex_unlock(&channel.spill_lock);
    }
    receive_all(&channel);
    join_senders(senders);
    assert_null(channel.head);
    channel_finish(&channel);
}

static void a_message_over_the_limit_passes(void **state)
{
    struct tw_builder *builder = tw_builder_create();
    struct batch *batch = batch_create(NULL), *received;
    struct channel channel;

    (void)state;
    assert_int_equal(channel_init(&channel), 0);
    channel_set_limit(&channel, 1);
    batch_add(batch, numbered(builder, 0, 1 << 16));
    channel_send(&channel, batch);
    assert_int_equal(channel_receive(&channel, &received), 0);
    assert_ptr_equal(received, batch);
    batch_destroy(received);
    tw_builder_destroy(builder);
    channel_finish(&channel);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_channel_blocks_and_loses_nothing),
        cmocka_unit_test(an_unlimited_channel_never_blocks),
        cmocka_unit_test(a_stalled_receiver_makes_senders_spill),
        cmocka_unit_test(spilling_goes_on_while_the_receiver_catches_up),
        cmocka_unit_test(a_message_over_the_limit_passes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
