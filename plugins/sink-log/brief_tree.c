#include "brief_tree.h"

#include "brief_line.h"
#include "other_line.h"

/* At this many waiting lines all are printed, which bounds the memory. */
#define MAX_WAITING 100000

/* After this many ticks a running program is printed so that its finished children can follow. */
#define OPEN_TICKS 2

/* After this many, a finished one is printed even if that interrupts another branch. */
#define OVERDUE_TICKS 10

/* Which programs a walk prints, besides the descendants of a finished one that it prints. */
struct due {
    uint64_t age; /* those that started at least this many ticks ago */
    bool running; /* even if they, or programs below them, still run */
};

void brief_tree_init(struct brief_tree *tree, struct line *out, size_t width, bool folds)
{
    *tree = (struct brief_tree){.out = out, .width = width, .folds = folds, .current = &tree->root};
    tree->root.busy = 1;
    TAILQ_INIT(&tree->root.children);
}

static void program_destroy(struct program *program)
{
    tw_message_unref(program->exec);
    free(program->time);
    free(program->line);
    free(program->repeat);
    free(program);
}

void brief_tree_finish(struct brief_tree *tree)
{
    struct program *program;

    for (size_t cursor = 0; (program = tw_idmap_next_ptr(&tree->by_id, &cursor, NULL));)
        program_destroy(program);
    tw_idmap_finish(&tree->by_id);
    TW_ARRAY_FINISH(&tree->path);
}

static void add_line(const struct brief_tree *tree, struct line *out, const struct program *program,
                     const struct tw_message *end, bool is_repeat)
{
    const struct brief_line brief = {
        .exec = program->exec,
        .end = end,
        .time = program->time ? program->time : "",
        .depth = program->depth,
        .parent_id = program->absent_parent,
        .folded = end ? program->folded : 0,
        .is_repeat = is_repeat,
    };

    brief_line_add(out, &brief, tree->width);
}

/* The same as a string, so that the exec, which is far larger, need not be kept. */
static char *make_line(struct brief_tree *tree, const struct program *program,
                       const struct tw_message *end, bool is_repeat)
{
    struct line line = {.color = tree->out->color};
    char *text;

    add_line(tree, &line, program, end, is_repeat);
    text = line.text.failed ? NULL : strdup(tw_buffer_string(&line.text));
    tree->out->text.failed |= !text;
    tw_buffer_finish(&line.text);
    return text;
}

int brief_tree_add(struct brief_tree *tree, const struct tw_message *exec, const char *time)
{
    uint64_t parent_id = 0;
    int link = tw_message_parent(exec, &parent_id);
    struct program *parent = tw_idmap_get_ptr(&tree->by_id, parent_id), *program;

    if (tw_idmap_get(&tree->by_id, tw_message_id(exec)))
        return 0;
    program = malloc(sizeof(*program));
    if (!program || tw_idmap_put_ptr(&tree->by_id, tw_message_id(exec), program) < 0) {
        free(program);
        return -ENOMEM;
    }
    *program = (struct program){
        .id = tw_message_id(exec),
        .absent_parent = parent ? 0 : parent_id,
        .parent = parent ? parent : &tree->root,
        .exec = tw_message_ref(exec),
        .time = *time ? strdup(time) : NULL,
        .tick = tree->tick,
        .depth = parent ? parent->depth + 1 : 0,
    };
    if (tree->folds)
        program->folding = folding_of(exec, program->parent->folding, program->parent->exec);
    program->script = program->folding.is_script ? program : program->parent->script;
    TAILQ_INIT(&program->children);
    TAILQ_INSERT_TAIL(&program->parent->children, program, link);
    for (struct program *above = program; above->busy++ == 0;)
        above = above->parent;
    if (*time && !program->time)
        return -ENOMEM;
    if (link == TW_LINK_BECOME)
        brief_tree_end(tree, parent_id, exec);
    if (++tree->waiting >= MAX_WAITING)
        brief_tree_print(tree);
    return 0;
}

static void remove_program(struct brief_tree *tree, struct program *program)
{
    if (tree->current == program)
        tree->current = program->parent;
    TAILQ_REMOVE(&program->parent->children, program, link);
    tw_idmap_remove(&tree->by_id, program->id);
    program_destroy(program);
}

/* Returns whether it left the program out. Its parent still runs, so that stays busy. */
static bool fold(struct brief_tree *tree, struct program *program, const struct tw_message *end)
{
    if (!folding_hides(program->folding, end) || program->is_printed ||
        !TAILQ_EMPTY(&program->children) || !program->parent->exec || !program->script->exec)
        return false;
    program->script->folded++;
    program->parent->busy--;
    tree->waiting--;
    remove_program(tree, program);
    return true;
}

void brief_tree_end(struct brief_tree *tree, uint64_t id, const struct tw_message *end)
{
    struct program *program = tw_idmap_get_ptr(&tree->by_id, id);

    if (!program || !program->exec || fold(tree, program, end))
        return;
    /* One that was printed as running gets a second line only if it has more to say. */
    if (!program->is_printed || exit_is_failure(end) || program->folded)
        program->line = make_line(tree, program, end, program->is_printed);
    if (program->is_printed || program->busy > 1)
        program->repeat = make_line(tree, program, NULL, true);
    tw_message_unref(program->exec);
    program->exec = NULL;
    if (--program->busy > 0)
        return;
    do
        program = program->parent;
    while (--program->busy == 0);
    for (; program && !program->has_finished_part; program = program->parent)
        program->has_finished_part = true;
}

static bool is_on_path(const struct brief_tree *tree, const struct program *program)
{
    return program == &tree->root ||
           (program->depth < tree->path.count && tree->path.items[program->depth] == program->id);
}

/* Prints a program's line or, if it has had it, one that names it again. */
static void print_line(struct brief_tree *tree, struct program *program)
{
    if (program->exec)
        add_line(tree, tree->out, program, NULL, program->is_printed);
    else if (program->line || program->repeat)
        tw_buffer_add_string(&tree->out->text, program->line ? program->line : program->repeat);
    if (program->repeat)
        free(program->line);
    else
        program->repeat = program->line;
    program->line = NULL;
    tree->waiting -= !program->is_printed;
    program->is_printed = true;
    tree->current = program;
    if (tree->path.count > program->depth)
        tree->path.count = program->depth;
    tree->out->text.failed |= TW_ARRAY_ADD(&tree->path, program->id) < 0;
}

/* Prints what a program has to say, after those of its ancestors that are not already above it. */
static void print_program(struct brief_tree *tree, struct program *program)
{
    TW_ARRAY(struct program *) ancestors = {0};

    if (program->is_printed && !program->line)
        return;
    for (struct program *above = program->parent; !is_on_path(tree, above); above = above->parent)
        tree->out->text.failed |= TW_ARRAY_ADD(&ancestors, above) < 0;
    while (ancestors.count > 0)
        print_line(tree, ancestors.items[--ancestors.count]);
    TW_ARRAY_FINISH(&ancestors);
    print_line(tree, program);
}

static bool is_due(const struct brief_tree *tree, const struct program *program, struct due due)
{
    if (!program->parent->busy)
        return true;
    return tree->tick - program->tick >= due.age &&
           (!program->busy || due.running || program->parent == &tree->root);
}

/* Prints what is due of a branch, and forgets what has finished. A chain may be too deep to
 * recurse. */
static void print_branch(struct brief_tree *tree, struct program *top, struct due due)
{
    struct program *at = top;

    for (;;) {
        bool prints = is_due(tree, at, due);

        if (prints)
            print_program(tree, at);
        if ((prints || at->busy) && !TAILQ_EMPTY(&at->children)) {
            at = TAILQ_FIRST(&at->children);
            continue;
        }
        for (struct program *next = NULL; !next; prints = true) {
            struct program *parent = at->parent;
            bool is_top = at == top;

            next = TAILQ_NEXT(at, link);
            if (prints && !at->busy)
                remove_program(tree, at);
            if (is_top)
                return;
            at = next ? next : parent;
        }
    }
}

static void print_due(struct brief_tree *tree, struct due due)
{
    for (struct program *top = TAILQ_FIRST(&tree->root.children), *next; top; top = next) {
        next = TAILQ_NEXT(top, link);
        print_branch(tree, top, due);
    }
}

/* Prints what can follow the last line without interrupting a branch that may still grow. */
static void continue_branch(struct brief_tree *tree)
{
    for (struct program *at = tree->current; at;) {
        struct program *ready = NULL;

        for (struct program *child = TAILQ_FIRST(&at->children), *next; child; child = next) {
            next = TAILQ_NEXT(child, link);
            if (!child->busy)
                print_branch(tree, child, (struct due){0});
            else if (!ready && child->has_finished_part && tree->tick - child->tick >= OPEN_TICKS)
                ready = child;
        }
        at = at->busy ? ready : at->parent;
    }
}

void brief_tree_tick(struct brief_tree *tree, bool has_command)
{
    tree->tick++;
    continue_branch(tree);
    print_due(tree, (struct due){.age = has_command ? OVERDUE_TICKS : 0, .running = !has_command});
}

void brief_tree_print(struct brief_tree *tree)
{
    continue_branch(tree);
    print_due(tree, (struct due){.running = true});
}
