#include "pairs/normal.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <fnmatch.h>
#include <time.h>

#define SECONDS_PER_DAY 86400

/* In an option, such as -O2, a shorter number is not taken for a pid. */
#define SURE_PID_DIGITS 3
#define MAX_PID_DIGITS  7
#define MAX_ANCESTORS   64

/* One word on its way to its normal form. */
struct scan {
    struct normalizer *normalizer;
    uint32_t node;
    enum side side;
    const char *word;
    bool depends_on_exec;
};

static void init_side(struct normalizer *normalizer, const struct tw_exec_source *source)
{
    if (!source->cwd || *normalizer->sides[source->input].root)
        return;
    normalizer->sides[source->input].root = tw_exec_tree_text(normalizer->tree, source->cwd);
    if (!source->wall_offset_ns)
        return;
    normalizer->sides[source->input].first_second =
        (source->wall_offset_ns + source->first_ns) / TW_SECOND;
    normalizer->sides[source->input].last_second =
        (source->wall_offset_ns + source->last_ns) / TW_SECOND;
}

static int add_pid(struct normalizer *normalizer, uint32_t side, uint32_t pid)
{
    uint64_t key = tw_idmap_key(side, pid / 64);

    return tw_idmap_put(&normalizer->pids, key,
                        tw_idmap_get(&normalizer->pids, key) | UINT64_C(1) << pid % 64);
}

bool normalizer_has_pid(const struct normalizer *normalizer, uint32_t side, uint32_t pid)
{
    return tw_idmap_get(&normalizer->pids, tw_idmap_key(side, pid / 64)) >> pid % 64 & 1;
}

int normalizer_init(struct normalizer *normalizer, struct tw_exec_tree *tree,
                    struct ignored ignored)
{
    *normalizer = (struct normalizer){.tree = tree, .ignored = ignored};
    normalizer->known = tree->store.texts.count;
    for (int side = 0; side < SIDES; side++) {
        normalizer->sides[side].root = "";
        normalizer->sides[side].forms = calloc((size_t)normalizer->known + 1, sizeof(uint32_t));
        if (!normalizer->sides[side].forms)
            return -ENOMEM;
    }
    for (uint32_t i = 0; i < tree->sources.count; i++)
        init_side(normalizer, &tree->sources.items[i]);

    const char *first = normalizer->sides[FIRST].root, *second = normalizer->sides[SECOND].root;
    if (first != second && strlen(first) > 1 && strlen(second) > 1) {
        normalizer->sides[FIRST].root_length = strlen(first);
        normalizer->sides[SECOND].root_length = strlen(second);
    }
    for (uint32_t i = 1; i < tree->processes.count; i++) {
        const struct tw_exec_process *process = &tree->processes.items[i];
        uint32_t side = tree->sources.items[process->source].input;

        if (add_pid(normalizer, side, process->pid) < 0 ||
            add_pid(normalizer, side, tw_exec_tree_ppid(tree, i)) < 0)
            return -ENOMEM;
    }
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        if (templates_learn(&normalizer->templates, tree, i) < 0)
            return -ENOMEM;
    }
    return 0;
}

void normalizer_finish(struct normalizer *normalizer)
{
    for (int side = 0; side < SIDES; side++)
        free(normalizer->sides[side].forms);
    tw_idmap_finish(&normalizer->templates.known);
    tw_idmap_finish(&normalizer->pids);
    tw_buffer_finish(&normalizer->text);
}

/* In `shape`, a 9 stands for any digit. */
static bool has_shape(const char *at, const char *shape)
{
    for (; *shape; at++, shape++) {
        if (*shape == '9' ? !is_digit(*at) : *at != *shape)
            return false;
    }
    return true;
}

static int64_t read_number(const char *at, size_t digits)
{
    int64_t number = 0;

    while (digits-- > 0)
        number = number * 10 + (*at++ - '0');
    return number;
}

/* A day's margin covers time zones. Any other date is a version or the like, and counts. */
static bool is_during_run(const struct scan *scan, int64_t second, int64_t margin)
{
    int64_t first = scan->normalizer->sides[scan->side].first_second;

    return first && second >= first - margin &&
           second <= scan->normalizer->sides[scan->side].last_second + margin;
}

/* `step` is the distance from the month to the day. */
static bool is_date_of_run(const struct scan *scan, const char *at, size_t step)
{
    struct tm date = {
        .tm_year = read_number(at, 4) - 1900,
        .tm_mon = read_number(at + 2 + step, 2) - 1,
        .tm_mday = read_number(at + 2 + 2 * step, 2),
        .tm_hour = 12,
    };

    return date.tm_mon < 12 && date.tm_mday <= 31 &&
           is_during_run(scan, timegm(&date), SECONDS_PER_DAY + SECONDS_PER_DAY / 12);
}

static size_t count_digits(const char *at)
{
    return strspn(at, "0123456789");
}

static size_t with_fraction(const char *at, size_t length)
{
    return has_shape(at + length, ".9") ? length + 1 + count_digits(at + length + 1) : length;
}

/* The length of the time or date that starts with these digits; 0 if there is none. */
static size_t measure_time(const struct scan *scan, const char *at, size_t digits)
{
    if (digits == 2 && has_shape(at, "99:99:99"))
        return with_fraction(at, 8);
    if (digits == 4 && has_shape(at, "9999-99-99") && is_date_of_run(scan, at, 3))
        return 10;
    if ((digits == 8 || digits == 12 || digits == 14) && is_date_of_run(scan, at, 2))
        return digits == 8 && at[8] && strchr("T_-", at[8]) && count_digits(at + 9) == 6 ? 15
                                                                                         : digits;
    if (digits >= 10 && digits <= 19 && is_during_run(scan, read_number(at, 10), 60))
        return with_fraction(at, digits);
    return 0;
}

/* Whether the number is $$ or $PPID to this exec or to a program above it. */
static bool is_own_pid(struct scan *scan, const char *at, size_t digits)
{
    const struct tw_exec_tree *tree = scan->normalizer->tree;

    if (digits > MAX_PID_DIGITS || *at == '0' || digits == 1 ||
        (digits < SURE_PID_DIGITS && *scan->word == '-'))
        return false;

    int32_t pid = read_number(at, digits);
    if (!normalizer_has_pid(scan->normalizer, scan->side, pid))
        return false;
    scan->depends_on_exec = true;

    uint32_t index = tw_exec_tree_node(tree, scan->node)->process;
    for (int i = 0; index && i < MAX_ANCESTORS; i++) {
        const struct tw_exec_process *process = &tree->processes.items[index];

        if (process->pid == pid || tw_exec_tree_ppid(tree, index) == pid)
            return true;
        index = process->parent;
    }
    return false;
}

static bool continues_name(char c)
{
    return is_letter_or_digit(c) || (c & 0x80) || (c && strchr("._-+~", c));
}

/* Each of these adds the normal form of what starts at `at`, and returns where that ends. */

static const char *add_number(struct scan *scan, const char *at)
{
    size_t digits = count_digits(at);
    size_t time_length = measure_time(scan, at, digits);

    if (time_length)
        tw_buffer_add_string(&scan->normalizer->text, NORMAL_TIME);
    else if (is_own_pid(scan, at, digits))
        tw_buffer_add_string(&scan->normalizer->text, NORMAL_PID);
    else
        tw_buffer_add(&scan->normalizer->text, at, digits);
    return at + (time_length ? time_length : digits);
}

static const char *add_run(struct scan *scan, const char *at)
{
    size_t random = 0;
    bool starts_name = at == scan->word || at[-1] == '/' || at[-1] == '.';
    const char *end = at + (starts_name ? temporary_name(scan->word, at, &random) : 0);

    while (is_letter_or_digit(*end))
        end++;
    if (!random)
        random = temporary_suffix(&scan->normalizer->templates, scan->word, at, end - at);
    if (random) {
        tw_buffer_add(&scan->normalizer->text, at, end - at - random);
        tw_buffer_add_string(&scan->normalizer->text, NORMAL_RANDOM);
        return end;
    }
    while (at < end) {
        if (is_digit(*at))
            at = add_number(scan, at);
        else
            tw_buffer_add_char(&scan->normalizer->text, *at++);
    }
    return at;
}

static const char *add_other(struct scan *scan, const char *at)
{
    struct tw_buffer *text = &scan->normalizer->text;
    const char *root = scan->normalizer->sides[scan->side].root;
    size_t length = scan->normalizer->sides[scan->side].root_length;

    if (*at == '/' && length && strncmp(at, root, length) == 0 && !continues_name(at[length])) {
        tw_buffer_add_string(text, NORMAL_START);
        return at + length;
    }
    if (*at == '-' && tw_word_starts_with(at, "--jobserver-")) {
        tw_buffer_add_string(text, "--jobserver");
        return at + strcspn(at, " ");
    }
    if (*at == '/' && has_shape(at, "/fd/9")) {
        tw_buffer_add_string(text, "/fd/<fd>");
        return at + 4 + count_digits(at + 4);
    }
    tw_buffer_add_char(text, *at);
    return at + 1;
}

static uint32_t add_form(struct scan *scan)
{
    struct tw_exec_store *store = &scan->normalizer->tree->store;
    struct tw_buffer *text = &scan->normalizer->text;

    tw_buffer_clear(text);
    for (const char *at = scan->word; *at;)
        at = is_letter_or_digit(*at) ? add_run(scan, at) : add_other(scan, at);
    store->out_of_memory |= text->failed;
    return tw_exec_store_add_text(store, text->data, text->length);
}

uint32_t normalizer_name(struct normalizer *normalizer, uint32_t node)
{
    struct tw_exec_name name = tw_exec_tree_name(normalizer->tree, node);

    return add_form(
        &(struct scan){normalizer, node, side_of(normalizer->tree, node), name.text, false});
}

uint32_t normalizer_form(struct normalizer *normalizer, uint32_t node, uint32_t text)
{
    struct tw_exec_store *store = &normalizer->tree->store;
    struct scan scan = {normalizer, node, side_of(normalizer->tree, node), NULL, false};
    uint32_t *form = &normalizer->sides[scan.side].forms[text <= normalizer->known ? text : 0];

    if (*form)
        return *form;
    if (text > normalizer->known || !is_comparable(tw_exec_store_state(store, text)))
        return text;
    scan.word = tw_exec_store_text(store, text);

    uint32_t made = add_form(&scan);
    *form = scan.depends_on_exec ? 0 : made;
    return made;
}

/* One run may have hidden what the other shows, as when it was recorded with --show-secrets. */
static bool may_hide(const char *hidden, const char *plain)
{
    const char *mark = strstr(hidden, TW_REDACTED_MARK), *tail = mark;

    if (!mark || strstr(plain, TW_REDACTED_MARK))
        return false;
    for (const char *at = mark; at; at = strstr(tail, TW_REDACTED_MARK))
        tail = at + strlen(TW_REDACTED_MARK);
    return strlen(plain) > mark - hidden + strlen(tail) &&
           memcmp(hidden, plain, mark - hidden) == 0 &&
           strcmp(plain + strlen(plain) - strlen(tail), tail) == 0;
}

bool normalizer_are_equal(struct normalizer *normalizer, const uint32_t nodes[SIDES],
                          uint32_t first, uint32_t second)
{
    const struct tw_exec_tree *tree = normalizer->tree;

    if (first == second)
        return true;

    uint32_t first_form = normalizer_form(normalizer, nodes[FIRST], first);
    uint32_t second_form = normalizer_form(normalizer, nodes[SECOND], second);
    const char *forms[SIDES] = {tw_exec_tree_text(tree, first_form),
                                tw_exec_tree_text(tree, second_form)};
    /* A random name may by chance have a pid in it, or miss a pattern, in one run only. */
    return first_form == second_form || may_hide(forms[FIRST], forms[SECOND]) ||
           may_hide(forms[SECOND], forms[FIRST]) ||
           temporary_are_alike(forms[FIRST], forms[SECOND]) ||
           temporary_are_alike(tw_exec_tree_text(tree, first), tw_exec_tree_text(tree, second));
}

static bool matches_any(const struct tw_value *patterns, const char *text)
{
    for (const struct tw_value *item = tw_value_first(patterns); item; item = tw_value_next(item)) {
        const char *pattern;

        if (tw_value_bytes(item, &pattern, NULL) == TW_OK && fnmatch(pattern, text, 0) == 0)
            return true;
    }
    return false;
}

bool normalizer_ignores_argument(const struct normalizer *normalizer, uint32_t argument)
{
    return matches_any(normalizer->ignored.arguments,
                       tw_exec_tree_text(normalizer->tree, argument));
}

bool normalizer_ignores_variable(struct normalizer *normalizer, uint32_t entry)
{
    const char *text = tw_exec_tree_text(normalizer->tree, entry);

    tw_buffer_clear(&normalizer->text);
    tw_buffer_add(&normalizer->text, text, tw_exec_env_name_length(text));

    const char *name = tw_buffer_string(&normalizer->text);
    /* Shells, make and GCC keep these in step with what is compared anyway. */
    return tw_word_is_in(name, "_ PWD OLDPWD SHLVL MAKEOVERRIDES COLLECT_GCC_OPTIONS") ||
           matches_any(normalizer->ignored.variables, name);
}
