#include "answers/failure/evidence.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/fd_diff.h>

#include <ctype.h>
#include <unistd.h>

void tw_evidence_finish(struct tw_evidence *evidence)
{
    const struct tw_message *event;

    for (size_t cursor = 0; (event = tw_idmap_next_ptr(&evidence->outputs, &cursor, NULL));)
        tw_message_unref(event);
    tw_idmap_finish(&evidence->outputs);
    tw_idmap_finish(&evidence->wait_by_process);
    TW_ARRAY_FINISH(&evidence->shown);
    TW_ARRAY_FINISH(&evidence->waits);
}

/* "" if it is unknown. */
static const char *destination(const struct tw_message *exec, int fd)
{
    const struct tw_value *entry = tw_value_first(tw_message_get(exec, TW_FIELD_FDS));
    const char *path = "";

    while (entry && tw_fd_number(entry) != fd)
        entry = tw_value_next(entry);
    tw_value_bytes(tw_value_get(entry, TW_FIELD_PATH), &path, NULL);
    return path;
}

static bool is_users(const struct tw_exec_tree *tree, uint32_t node, const char *path)
{
    struct tw_exec_fds fds = tw_exec_store_fds(&tree->store, tw_exec_tree_source(tree, node)->fds);

    for (uint32_t i = 0; i < fds.count; i++) {
        struct tw_exec_fd fd = tw_exec_fds_get(fds, i);

        if ((fd.fd == STDOUT_FILENO || fd.fd == STDERR_FILENO) &&
            strcmp(tw_exec_tree_text(tree, fd.path), path) == 0)
            return true;
    }
    return false;
}

/* A pipe's reader most likely passes errors on, but standard output alone in one is data. */
static int add_exec(struct tw_evidence *evidence, const struct tw_exec_tree *tree,
                    const struct tw_message *exec)
{
    const char *output = destination(exec, STDOUT_FILENO),
               *errors = destination(exec, STDERR_FILENO);
    uint32_t node = tree->nodes.count - 1;
    bool shows_errors =
        *errors != '/' || tw_word_starts_with(errors, "/dev/pts/") || is_users(tree, node, errors);
    bool shows_output =
        (shows_errors && strcmp(output, errors) == 0) || is_users(tree, node, output);

    while (evidence->shown.count <= node) {
        if (TW_ARRAY_ADD(&evidence->shown, 0) < 0)
            return -ENOMEM;
    }
    evidence->shown.items[node] = shows_output << STDOUT_FILENO | shows_errors << STDERR_FILENO;
    return 0;
}

static int add_output(struct tw_evidence *evidence, const struct tw_exec_tree *tree,
                      const struct tw_message *event, int fd)
{
    uint64_t by = 0;

    tw_value_uint(tw_message_get(event, TW_FIELD_BY), &by);

    uint32_t node = tw_exec_tree_find(tree, by);
    if (!node || tw_idmap_get(&evidence->outputs, tw_idmap_key(node, fd)))
        return 0;
    if (tw_idmap_put_ptr(&evidence->outputs, tw_idmap_key(node, fd), (void *)event) < 0)
        return -ENOMEM;
    tw_message_ref(event);
    return 0;
}

static void drop_outputs(struct tw_evidence *evidence, const struct tw_exec_process *ended)
{
    if (tw_exec_process_failed(ended) || ended->running == ended->inherited)
        return;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        tw_message_unref(tw_idmap_remove_ptr(&evidence->outputs, tw_idmap_key(ended->running, fd)));
}

static int add_wait(struct tw_evidence *evidence, struct tw_exec_tree *tree,
                    const struct tw_message *event)
{
    int64_t holder = 0, time_ns = 0;
    int32_t pid = 0;

    tw_message_pid(event, &pid);
    tw_message_time(event, &time_ns);
    tw_value_int(tw_message_get(event, TW_FIELD_HOLDER), &holder);

    uint32_t source = tw_message_source(event);
    uint32_t process = tw_idmap_get(&tree->process_by_pid, tw_idmap_key(source, pid));
    struct tw_wait wait = {
        .running_ns = (uint64_t)time_ns - tree->processes.items[process].start_ns,
        .on = tw_exec_store_add_value(&tree->store, tw_message_get(event, TW_FIELD_ON)),
        .path = tw_exec_store_add_value(&tree->store, tw_message_get(event, TW_FIELD_PATH)),
        .holder = tw_idmap_get(&tree->process_by_pid, tw_idmap_key(source, (uint32_t)holder)),
        .holder_pid = (int32_t)holder,
    };

    if (!process)
        return 0;
    if (TW_ARRAY_ADD(&evidence->waits, wait) < 0)
        return -ENOMEM;
    return tw_idmap_put(&evidence->wait_by_process, process, evidence->waits.count);
}

int tw_evidence_add(struct tw_evidence *evidence, struct tw_exec_tree *tree,
                    const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC))
        return add_exec(evidence, tree, message);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDERR))
        return add_output(evidence, tree, message, STDERR_FILENO);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_STDOUT))
        return add_output(evidence, tree, message, STDOUT_FILENO);
    if (tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_WAITING))
        return add_wait(evidence, tree, message);
    if (tw_message_is(message, TW_CLASS_STATE, TW_STATE_EXIT))
        drop_outputs(evidence, &tree->processes.items[tree->last_ended]);
    return 0;
}

const char *tw_words_find_error(const char *text)
{
    static const char *const signs[] = {
        "rror:",
        "error[",
        "Error at",
        "error TS",
        "error CS",
        "ERROR",
        "FAIL",
        "fatal:",
        "Fatal:",
        "not ok ",
        "panicked at",
        "undefined reference",
        "multiple definition",
        "cannot find",
        "Exception in thread",
    };
    const char *first = NULL;

    for (size_t i = 0; i < TW_COUNT_OF(signs); i++) {
        const char *found = strstr(text, signs[i]);

        /* As in -DNO_ERROR and XFAIL. */
        while (found && found > text && (isupper((unsigned char)found[-1]) || found[-1] == '_') &&
               isupper((unsigned char)found[1]))
            found = strstr(found + 1, signs[i]);
        if (found && (!first || found < first))
            first = found;
    }
    while (first && first > text && first[-1] != '\n')
        first--;
    return first;
}

static struct tw_words words_on(const struct tw_evidence *evidence, uint32_t node, int fd)
{
    const struct tw_message *event = tw_idmap_get_ptr(&evidence->outputs, tw_idmap_key(node, fd));
    struct tw_words words = {
        .value = event ? tw_message_get(event, TW_FIELD_TEXT) : NULL,
        .text = "",
        .is_stdout = fd == STDOUT_FILENO,
        .is_hidden = node < evidence->shown.count && !(evidence->shown.items[node] >> fd & 1),
    };

    tw_value_text(words.value, &words.text, NULL);
    return words;
}

struct tw_words tw_evidence_words(const struct tw_evidence *evidence,
                                  const struct tw_exec_tree *tree, uint32_t node)
{
    struct tw_words errors = words_on(evidence, node, STDERR_FILENO);
    struct tw_words output = words_on(evidence, node, STDOUT_FILENO);
    bool is_silent = !errors.text[strspn(errors.text, " \t\r\n")];

    if (*output.text && (is_silent ? !output.is_hidden || tw_words_find_error(output.text)
                                   : !output.is_hidden && tw_words_find_error(output.text) &&
                                         !tw_words_find_error(errors.text)))
        return output;
    if (!errors.value &&
        !(node && tw_exec_tree_source(tree, node)->collected & TW_COLLECTED_STDERR))
        errors.text = NULL;
    return errors;
}

const struct tw_wait *tw_evidence_wait(const struct tw_evidence *evidence, uint32_t process)
{
    uint32_t number = tw_idmap_get(&evidence->wait_by_process, process);

    return number ? &evidence->waits.items[number - 1] : NULL;
}
