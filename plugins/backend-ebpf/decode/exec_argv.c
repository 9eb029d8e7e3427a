#include "decode/exec_argv.h"

#include "decode/item_fields.h"

#include <tracewire/names.h>

#include <errno.h>

static bool item_equals(const struct item *item, const char *data, size_t length)
{
    return item->length == length && memcmp(item->data, data, length) == 0;
}

static size_t strings_count(struct item strings)
{
    struct item string;
    size_t count = 0;

    while (item_take_string(&strings, &string))
        count++;
    return count;
}

static bool call_passed_nothing(const struct call_facts *call)
{
    return (call->known & CALL_COUNTED) && call->argc == 0;
}

/*
 * How many strings the kernel put first, or 0 if that is not known. The filename is the last of
 * them, unless binfmt_misc kept argv[0] after it.
 */
static size_t stack_count_added(const struct call_facts *call, const struct item *stack)
{
    if (!(call->known & CALL_COUNTED) || stack->state != ITEM_WHOLE)
        return 0;

    size_t total = strings_count(*stack);
    size_t kept = call->argc > 0 ? call->argc - 1 : 0;
    return total > kept ? total - kept : 0;
}

/* Moves the last `count` strings of `strings` to `last`. */
static int strings_take_last(struct item *strings, size_t count, struct item *last)
{
    size_t start = strings->length;

    for (; count > 0; count--) {
        const char *end = start > 0 ? memrchr(strings->data, '\0', start - 1) : NULL;
        if (!end)
            return -EFAULT;
        start = (size_t)(end + 1 - strings->data);
    }
    *last = (struct item){ITEM_STRING, ITEM_WHOLE, strings->data + start, strings->length - start};
    strings->length = start;
    return 0;
}

int exec_stack_split(struct exec_facts *facts, const struct item *stack, struct item *argv,
                     struct item *env, struct item *filename)
{
    const struct call_facts *call = &facts->call;
    size_t padding = sizeof(void *); /* of zeros, above the filename */

    if (!(call->known & CALL_ENV_COUNTED) || stack->length < padding)
        return -EFAULT;
    *argv = (struct item){ITEM_STRING, ITEM_WHOLE, stack->data, stack->length - padding};
    if (strings_take_last(argv, 1, filename) < 0 || strings_take_last(argv, call->envc, env) < 0)
        return -EFAULT;
    filename->length--;
    facts->is_interpreted = !(call->known & CALL_OF_BINARY) && stack_count_added(call, argv) > 1;
    return 0;
}

void exec_argv_split(struct exec_argv *argv, const struct exec_facts *facts,
                     const struct item *stack, const struct item *filename)
{
    *argv = (struct exec_argv){.rest = *stack, .is_split = !facts->is_interpreted};
    if (!facts->is_interpreted) {
        if (call_passed_nothing(&facts->call) && stack->length == 1)
            argv->rest.length = 0;
        return;
    }

    size_t added = stack_count_added(&facts->call, stack);
    struct item rest = *stack;
    for (size_t i = 0; i < INTERPRETER_WORD_LIMIT && (added ? i < added : !argv->is_split); i++) {
        if (!item_take_string(&rest, &argv->words[i]))
            break;
        /* binfmt_misc may have kept an argv[0] that is the filename again. */
        bool is_repeat = argv->is_split && argv->word_count == i - 1 && i == 2;
        if (i > 0 && !is_repeat && item_equals(&argv->words[i], filename->data, filename->length)) {
            argv->word_count = i;
            argv->is_split = true;
        }
    }
    if (argv->is_split)
        argv->rest = rest;
}

void exec_argv_build(struct tw_builder *builder, const struct exec_argv *argv,
                     const struct exec_facts *facts, const struct item *first_arg)
{
    tw_build_list(builder, TW_FIELD_ARGV);
    if (facts->is_interpreted && argv->is_split && !call_passed_nothing(&facts->call)) {
        if (first_arg->state == ITEM_WHOLE || first_arg->length > 0)
            item_build_string(builder, NULL, first_arg);
        else
            tw_build_error(builder, NULL, "the kernel replaced it");
    }
    item_build_strings(builder, argv->rest);
    tw_build_close(builder);
    if (argv->is_split)
        item_build_mark(builder, argv->rest.state);
    else
        tw_build_mark(builder, TW_PARTIAL, "as the kernel rewrote it");
}

/* Whether the last of the `left` words is that value; if so, it is used up. */
static bool word_take(const struct exec_argv *argv, size_t *left, const struct tw_value *value)
{
    const char *data;
    size_t length;

    return *left > 0 && tw_value_bytes(value, &data, &length) == TW_OK &&
           item_equals(&argv->words[--*left], data, length);
}

bool exec_argv_has_interpreters(const struct exec_argv *argv, const struct tw_value *interpreters)
{
    size_t left = argv->word_count;

    for (const struct tw_value *at = tw_value_first(interpreters); at; at = tw_value_next(at)) {
        const struct tw_value *arg = tw_value_get(at, TW_FIELD_ARG);
        if (arg && !word_take(argv, &left, arg))
            return false;
        if (!word_take(argv, &left, tw_value_get(at, TW_FIELD_PATH)))
            return false;
    }
    return left == 0 && tw_value_state(interpreters) == TW_OK;
}

void exec_argv_build_interpreters(struct tw_builder *builder, const struct exec_argv *argv)
{
    if (!argv->is_split) {
        tw_build_error(builder, TW_FIELD_INTERPRETERS, "EFAULT");
        return;
    }

    bool is_guess = false;
    tw_build_list(builder, TW_FIELD_INTERPRETERS);
    for (size_t left = argv->word_count; left > 0;) {
        const struct item *word = &argv->words[--left];
        bool looks_like_path = word->length > 0 && (word->data[0] == '/' || word->data[0] == '.');
        const struct item *arg = left > 0 && !looks_like_path ? word : NULL;
        is_guess |= left > 0 && looks_like_path;

        tw_build_map(builder, NULL);
        item_build_string(builder, TW_FIELD_PATH, arg ? &argv->words[--left] : word);
        if (arg)
            item_build_string(builder, TW_FIELD_ARG, arg);
        tw_build_close(builder);
    }
    tw_build_close(builder);
    if (is_guess)
        tw_build_mark(builder, TW_PARTIAL, "a path here may be the argument of the next");
}
