#include "emit/format_report.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

bool format_report_wanted(const struct tw_host *host)
{
    return tw_value_count(tw_host_option(host, OPTION_SHOW_FORMAT)) > 0;
}

static const char *item_glob(const struct tw_value *item)
{
    const char *glob;

    return tw_value_bytes(item, &glob, NULL) == TW_OK ? glob : "";
}

static bool format_matches(const struct event_format *format, const char *glob)
{
    char full[512];

    snprintf(full, sizeof(full), "%s:%s", format->system, format->name);
    return fnmatch(glob, strchr(glob, ':') ? full : format->name, 0) == 0;
}

static int report_no_match(struct tw_host *host, const struct format_set *formats, const char *glob)
{
    const char **names = calloc(formats->all.count + 1, sizeof(*names));
    const char *nearest;

    if (!names)
        return -ENOMEM;
    for (size_t i = 0; i < formats->all.count; i++)
        names[i] = formats->all.items[i]->name;
    nearest = tw_nearest_name(glob, names);
    free(names);
    if (nearest)
        return tw_host_fail(host, -ENOENT, "no format is named %s; did you mean %s?", glob,
                            nearest);
    return tw_host_fail(host, -ENOENT, "none of the %u formats at hand matches %s",
                        formats->all.count, glob);
}

int format_report_check(struct tw_host *host, const struct format_set *formats)
{
    const struct tw_value *globs = tw_host_option(host, OPTION_SHOW_FORMAT);

    for (const struct tw_value *item = tw_value_first(globs); item; item = tw_value_next(item)) {
        size_t i = 0;

        while (i < formats->all.count && !format_matches(formats->all.items[i], item_glob(item)))
            i++;
        if (i == formats->all.count)
            return report_no_match(host, formats, item_glob(item));
    }
    return 0;
}

static void fields_build(struct tw_builder *builder, const char *key,
                         const struct format_field *fields, size_t count)
{
    tw_build_list(builder, key);
    for (size_t i = 0; i < count; i++) {
        tw_build_map(builder, NULL);
        tw_build_string(builder, TW_FIELD_NAME, fields[i].name);
        tw_build_string(builder, "type", fields[i].type);
        tw_build_int(builder, TW_FIELD_OFFSET, fields[i].offset);
        tw_build_int(builder, "size", fields[i].size);
        tw_build_bool(builder, "signed", fields[i].is_signed);
        tw_build_string(builder, "shape", format_shape_name(fields[i].shape));
        tw_build_close(builder);
    }
    tw_build_close(builder);
}

static struct tw_message *format_build(struct tw_builder *builder,
                                       const struct event_format *format)
{
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_TRACE_FORMAT);
    tw_build_string(builder, TW_FIELD_SYSTEM, format->system);
    tw_build_string(builder, TW_FIELD_NAME, format->name);
    if (format->id >= 0)
        tw_build_int(builder, "format_id", format->id);
    fields_build(builder, "common_fields", format->common, format->common_count);
    fields_build(builder, TW_FIELD_FIELDS, format->fields, format->field_count);
    if (format->print_fmt)
        tw_build_string(builder, "print_fmt", format->print_fmt);
    return tw_build_finish(builder);
}

int format_report_send(struct tw_host *host, const struct format_set *formats)
{
    const struct tw_value *globs = tw_host_option(host, OPTION_SHOW_FORMAT);
    struct tw_builder *builder = tw_builder_create();
    int result = builder ? 0 : -ENOMEM;

    for (size_t i = 0; result == 0 && i < formats->all.count; i++) {
        const struct tw_value *item = tw_value_first(globs);

        while (item && !format_matches(formats->all.items[i], item_glob(item)))
            item = tw_value_next(item);
        if (item)
            result = tw_source_send(host, format_build(builder, formats->all.items[i]));
    }
    tw_builder_destroy(builder);
    return result;
}
