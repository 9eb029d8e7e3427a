#include "plugin/descriptor.h"

#include "flow/filter.h"
#include "plugin/option.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DESCRIPTORS 16
#define MAX_OPTIONS     1024
#define MAX_STRUCT_SIZE 4096

#define FIRST_FLAGS                                                                                \
    (TW_SOURCE_HOLDS_TRACEES | TW_SOURCE_TAKES_REQUESTS | TW_SOURCE_COMPANION |                    \
     TW_SINK_MACHINE_OUTPUT | TW_SINK_BINARY_OUTPUT | TW_SINK_REPLACES_OUTPUT |                    \
     TW_SINK_OWNS_TERMINAL | TW_SINK_SHOWS_NOTICES | TW_SINK_CONTROLS)
#define KNOWN_FLAGS (FIRST_FLAGS | TW_SINK_NO_OUTPUT | TW_SINK_ANY_THREAD | TW_SOURCE_READS_PIECES)

/* The sizes in ABI 1. Members are only appended, so nothing smaller was ever valid. */
#define MIN_PLUGIN_SIZE (offsetof(struct tw_plugin, signal) + sizeof(void (*)(void)))
#define MIN_OPTION_SIZE (offsetof(struct tw_option, help) + sizeof(const char *))

static const char *const role_names[] = {"plugin", "backend", "parser", "sink", "transform"};

const char *role_name(uint32_t role)
{
    return role_names[role < TW_COUNT_OF(role_names) ? role : 0];
}

bool descriptor_is_name(const char *name)
{
    return name && *name && *name != '-' &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")];
}

static bool offers(const char *name, size_t length)
{
    static const char *const features[] = {
        TW_FEATURE_SINK_TIMER,     TW_FEATURE_SINK_NOTICE,   TW_FEATURE_SINK_NEED,
        TW_FEATURE_NO_OUTPUT,      TW_FEATURE_COMMAND_ENV,   TW_FEATURE_STOP_REASON,
        TW_FEATURE_USER,           TW_FEATURE_INPUT_FILES,   TW_FEATURE_SELECT,
        TW_FEATURE_COMPRESSION,    TW_FEATURE_TRANSFORM,     TW_FEATURE_REDACTOR,
        TW_FEATURE_FINISH_UNKNOWN, TW_FEATURE_STOP_INSISTED, TW_FEATURE_VALUE_TEXT,
    };

    for (size_t i = 0; i < TW_COUNT_OF(features); i++) {
        if (strlen(features[i]) == length && memcmp(features[i], name, length) == 0)
            return true;
    }
    return false;
}

int tw_core_offers(const char *feature)
{
    return offers(feature, strlen(feature));
}

static int check_needs(const char *needs, struct error *flaw)
{
    while (needs && *(needs += strspn(needs, ", "))) {
        size_t length = strcspn(needs, ", ");

        if (!offers(needs, length))
            return error_set(flaw, -ENOTSUP, "it needs '%.*s'", (int)length, needs);
        needs += length;
    }
    return 0;
}

/* Copies the members that this core knows, and returns whether any other is in use. */
static bool copy_known_part(void *copy, size_t known, const char *original, size_t size)
{
    memcpy(copy, original, size < known ? size : known);
    for (size_t i = known; i < size; i++) {
        if (original[i])
            return true;
    }
    return false;
}

/* Such a plugin was promised that the core would ignore what it did not know. */
static bool is_of_first_release(const struct tw_plugin *found)
{
    return found->size < offsetof(struct tw_plugin, timer) + sizeof(found->timer);
}

static int check_option(const struct tw_option *options, size_t index, struct error *flaw)
{
    const struct tw_option *option = &options[index];

    if (!descriptor_is_name(option->name))
        return error_set(flaw, -ENOEXEC, "option number %zu has no valid name", index + 1);
    if (option->type < TW_OPTION_BOOL || option->type > TW_OPTION_MAP ||
        (option->type == TW_OPTION_CHOICE && !option->value_name))
        return error_set(flaw, -ENOEXEC, "option '%s' has no valid type", option->name);
    for (size_t i = 0; i < index; i++) {
        if (strcmp(options[i].name, option->name) == 0)
            return error_set(flaw, -ENOEXEC, "it has two options called '%s'", option->name);
    }
    return option->default_value ? option_check(option, option->default_value, flaw) : 0;
}

static int read_options(struct tw_plugin *copy, const struct tw_plugin *found, struct error *flaw)
{
    const struct tw_option *table = found->options;
    struct tw_option *options;
    int result = 0;

    if (!copy->option_count)
        return 0;
    if (!table || copy->option_count > MAX_OPTIONS || table->size < MIN_OPTION_SIZE ||
        table->size > MAX_STRUCT_SIZE)
        return error_set(flaw, -ENOEXEC, "its option table is missing or has the wrong size");
    copy->options = options = calloc(copy->option_count, sizeof(*options));
    if (!options)
        return error_no_memory(flaw);
    for (size_t i = 0; i < copy->option_count && !result; i++) {
        if (copy_known_part(&options[i], sizeof(*options), (const char *)table + i * table->size,
                            table->size) &&
            !is_of_first_release(found))
            return error_set(flaw, -ENOTSUP, "its option number %zu sets an unknown member", i + 1);
        options[i].size = sizeof(*options);
        if (!options[i].help)
            options[i].help = "";
        result = check_option(options, i, flaw);
    }
    return result;
}

static int check_default_filter(const struct tw_plugin *plugin, struct error *flaw)
{
    struct kind_set wanted = {0}, declared = {0};
    int result = kind_set_add(&wanted, plugin->default_filter, flaw);

    if (!result && plugin->kinds)
        result = kind_set_add(&declared, plugin->kinds, flaw);
    for (uint32_t i = 0; i < wanted.others.count && !result; i++) {
        const char *name = wanted.others.items[i].name;

        if (!kind_set_has_other(&declared, name))
            result = error_set(flaw, -EINVAL, "unknown event kind '%.100s' in its filter", name);
    }
    kind_set_finish(&wanted);
    kind_set_finish(&declared);
    return result;
}

static int read_checked(struct tw_plugin *copy, const struct tw_plugin *found, struct error *flaw)
{
    bool has_more;

    if (found->size > MAX_STRUCT_SIZE)
        return error_set(flaw, -ENOEXEC, "its descriptor claims to have %u bytes", found->size);
    has_more = copy_known_part(copy, sizeof(*copy), (const char *)found,
                               is_of_first_release(found) ? MIN_PLUGIN_SIZE : found->size);
    copy->size = sizeof(*copy);
    copy->options = NULL;
    if (is_of_first_release(found))
        copy->flags &= FIRST_FLAGS;
    if (check_needs(copy->needs, flaw) < 0)
        return -ENOTSUP;
    if (has_more || (copy->flags & ~KNOWN_FLAGS))
        return error_set(flaw, -ENOTSUP, "its descriptor sets an unknown %s",
                         has_more ? "member" : "flag");
    if (!copy->summary)
        copy->summary = "";
    if (!descriptor_is_name(copy->name) || copy->role < TW_ROLE_BACKEND ||
        copy->role > TW_ROLE_TRANSFORM)
        return error_set(flaw, -ENOEXEC, "it has no valid name or role");
    if (copy->role == TW_ROLE_TRANSFORM && !copy->transform)
        return error_set(flaw, -ENOEXEC, "it has no transform callback");
    if (copy->role == TW_ROLE_SINK ? !copy->write : copy->role < TW_ROLE_SINK && !copy->run)
        return error_set(flaw, -ENOEXEC, "it has no %s callback",
                         copy->role == TW_ROLE_SINK ? "write" : "run");
    if (copy->default_filter && check_default_filter(copy, flaw) < 0)
        return -ENOEXEC;
    return read_options(copy, found, flaw);
}

static int check_head(const struct tw_plugin *found, const char *origin, struct error *error)
{
    if (found->size >= offsetof(struct tw_plugin, role) && found->abi != TW_ABI_VERSION)
        return error_set(error, -ENOEXEC, "%s is built for plugin ABI %u; this tracewire has %d",
                         origin, found->abi, TW_ABI_VERSION);
    if (found->size < MIN_PLUGIN_SIZE)
        return error_set(error, -ENOEXEC, "%s has a descriptor that is too short: %u bytes of %zu",
                         origin, found->size, MIN_PLUGIN_SIZE);
    return 0;
}

int descriptor_copy(struct tw_plugin *copy, const struct tw_plugin *found, const char *origin,
                    struct error *error)
{
    struct error flaw = {0};
    int result = check_head(found, origin, error);

    if (result)
        return result;
    result = read_checked(copy, found, &flaw);
    if (result == -ENOMEM)
        return error_no_memory(error);
    if (result == -ENOTSUP)
        return error_set(error, -ENOEXEC, "%s is for a later tracewire than this one (%s): %s",
                         origin, TRACEWIRE_VERSION, flaw.text);
    return result ? error_set(error, -ENOEXEC, "%s is a broken plugin: %s", origin, flaw.text) : 0;
}

int descriptor_read(struct tw_plugin *copy, plugin_entry *entry, uint32_t role, const char *name,
                    const char *path, struct error *error)
{
    const struct tw_plugin *found;

    for (uint32_t i = 0; i < MAX_DESCRIPTORS && (found = entry(i)); i++) {
        if (check_head(found, path, error) < 0)
            return -ENOEXEC;
        if (found->role == role && found->name && strcmp(found->name, name) == 0)
            return descriptor_copy(copy, found, path, error);
    }
    return error_set(error, -ENOEXEC, "%s is a broken plugin: it describes no %s called '%s'", path,
                     role_name(role), name);
}

void descriptor_finish(struct tw_plugin *copy)
{
    free((void *)copy->options);
    copy->options = NULL;
}
