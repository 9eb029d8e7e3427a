#include <tracewire/sdk/exec/collected.h>

#include <tracewire/names.h>

#include <string.h>

static const struct tw_collectable collectables[] = {
    {TW_COLLECTED_FILE, TW_EVENT_FILE, "--files"},
    {TW_COLLECTED_PROBE, TW_OP_PROBE, "--probes"},
    {TW_COLLECTED_NETWORK, TW_EVENT_NETWORK, "--network"},
    {TW_COLLECTED_STDERR, TW_EVENT_STDERR, "--stderr"},
    {TW_COLLECTED_STDOUT, TW_EVENT_STDOUT, "--stdout"},
    {TW_COLLECTED_CONTENT, TW_OP_CONTENT, "--hashes"},
    {0, NULL, NULL},
};

const struct tw_collectable *tw_collectables(void)
{
    return collectables;
}

/* The row of zeros if there is no such name. */
static const struct tw_collectable *find(const char *name)
{
    const struct tw_collectable *row = collectables;

    while (row->name && strcmp(row->name, name) != 0)
        row++;
    return row;
}

unsigned tw_collected_bits(const struct tw_message *source)
{
    unsigned bits = 0;
    const char *name;

    for (const struct tw_value *item = tw_value_first(tw_message_get(source, TW_FIELD_COLLECTED));
         item; item = tw_value_next(item)) {
        if (tw_value_bytes(item, &name, NULL) == TW_OK)
            bits |= find(name)->bit;
    }
    return bits;
}

bool tw_source_collected(const struct tw_message *source, const char *name)
{
    return (tw_collected_bits(source) & find(name)->bit) != 0;
}

const char *tw_collect_flag(const char *name)
{
    return find(name)->flag;
}
