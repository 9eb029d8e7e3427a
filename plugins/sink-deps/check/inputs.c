/* Finds the files that a job reads, and whose change would not run it again. */
#include "check/checker.h"

#include <unistd.h>

enum rerun { RERUN_UNKNOWN, RERUN_ON_CHANGE, RERUN_ALWAYS, RERUN_BY_RECIPE };

struct job {
    struct checker *checker;
    struct build *build;
    uint32_t target;
    enum rerun rerun;
    struct tw_idmap by_step; /* 1 more than whether the target depends on a file of that step */
};

/* A file that the run made, such as an intermediate one, does not count as always missing. */
static bool never_exists(const struct job *job, uint32_t target)
{
    const struct graph *graph = &job->build->graph;
    const char *path = graph_path(graph, target);

    return graph->targets.items[target].is_phony ||
           (!tw_accesses_find(job->checker->accesses, job->checker->tree, path) &&
            access(path, F_OK) < 0);
}

/* With a phony prerequisite a recipe always starts, but it may then choose to do nothing. */
static enum rerun find_rerun(const struct job *job)
{
    const struct graph *graph = &job->build->graph;
    const struct target *target = &graph->targets.items[job->target];

    if (target->always_runs || never_exists(job, job->target))
        return RERUN_ALWAYS;
    for (uint32_t at = target->first_edge; at; at = graph->edges.items[at].next) {
        const struct edge *edge = &graph->edges.items[at];
        const struct target *input = &graph->targets.items[edge->input];

        /* To ninja, a phony target with inputs is only another name for them. */
        if ((edge->normal > 0 || (edge->is_alias && target->first_output)) &&
            (!job->build->is_ninja || !input->first_edge || input->has_recipe) &&
            never_exists(job, edge->input))
            return target->may_skip ? RERUN_BY_RECIPE : RERUN_ALWAYS;
    }
    return RERUN_ON_CHANGE;
}

/* A job's files change together, as libtool's library does with the .la file that stands for it. */
static bool depends_on_step(struct job *job, uint32_t step)
{
    const struct checker *checker = job->checker;
    struct graph *graph = &job->build->graph;
    uint64_t known = tw_idmap_get(&job->by_step, step);
    bool depends = known > 1;

    for (uint32_t at = checker->steps->nodes[step].first_access; at && !known && !depends;
         at = checker->steps->next_access[at]) {
        const struct tw_access *access = &checker->accesses->list.items[at];

        depends = access->op == TW_ACCESS_WRITE &&
                  graph_reaches(graph, job->target,
                                graph_find(graph, checker_path(checker, access->file)), REBUILDS);
    }
    checker->builds->failed |= tw_idmap_put(&job->by_step, step, 1 + depends) < 0;
    return depends;
}

static void check_use(struct job *job, const struct use *use)
{
    struct checker *checker = job->checker;
    struct graph *graph = &job->build->graph;
    struct pair pair;

    if (checker_find_reached(checker, graph, job->target, use, REBUILDS) ||
        graph->targets.items[graph_find(graph, use->path)].is_makefile)
        return;

    bool is_own = checker_pair(checker, use->writer, use->step, &pair) && pair.second == use->step;
    uint32_t maker = is_own ? pair.first_target : 0;
    if (maker ? graph_reaches(graph, job->target, maker, REBUILDS)
              : use->writer && depends_on_step(job, checker->steps->nodes[use->writer].step))
        return;
    job->rerun = job->rerun ? job->rerun : find_rerun(job);
    if (job->rerun == RERUN_BY_RECIPE)
        checker_doubt(checker, job->build, job->target, UNCHECKED_FORCED);
    if (job->rerun != RERUN_ON_CHANGE)
        return;

    struct problem problem = {PROBLEM_MISSING,   checker->accesses->files.items[use->file].path,
                              use->access->node, is_own ? use->writer : 0,
                              job->build,        .target = job->target};
    /* To depend on a phony target that made the file would rebuild this one every time. */
    if (maker && !never_exists(job, maker))
        problem.input = checker_choose_input(graph, maker, use->path);
    checker_report(checker, use->step, problem);
}

void inputs_check(struct checker *checker, uint32_t step)
{
    const struct tw_steps *steps = checker->steps;
    struct job job = {checker, builds_get(checker->builds, checker_parent(checker, step)),
                      .target = checker->builds->jobs[step].target};

    for (uint32_t at = steps->nodes[step].first_access; at && job.build && job.target;
         at = steps->next_access[at]) {
        struct use use = {.access = &checker->accesses->list.items[at], .step = step};

        if (use.access->file && !use.access->is_via_link && checker_read_use(checker, &use))
            check_use(&job, &use);
    }
    tw_idmap_finish(&job.by_step);
}
