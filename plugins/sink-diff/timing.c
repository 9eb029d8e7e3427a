/*
 * A busy machine stretches the wall time of every step that computes. So steps are compared by
 * their work: the CPU time, and the time that no such stretch explains, as in sleep or on the
 * network.
 */
#include "timing.h"

#include "answers/build/steps.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/exec/self_time.h>

#include <sys/param.h>

/* A change is noise up to the first, and a share of the step's CPU time and of its other time. */
#define NOISE_NS   (60.0 * TW_MILLISECOND)
#define CPU_NOISE  0.2
#define IDLE_NOISE 0.05
#define RUN_NOISE  0.05

/* CPU times that scatter widely raise CPU_NOISE to so many median deviations. */
#define DEVIATIONS         5
#define FEWEST_FOR_SCATTER 10

/* One step may be stretched this much more than the median. */
#define STRETCH_MARGIN 1.5

#define BUSY_NS        (20 * TW_MILLISECOND) /* less CPU time says nothing about the machine */
#define FEWEST_SAMPLES 3

struct totals {
    int64_t end_ns, cpu_ns; /* with all that it started */
    int64_t self_ns, own_cpu_ns;
};

struct measure {
    const struct runs *runs;
    struct tw_steps steps;
    struct totals *totals; /* by node */
    double stretches[SIDES];
    double cpu_noise;
    TW_ARRAY(double) samples;
    bool failed;
};

static int add_self_time(void *context, struct tw_exec_interval interval)
{
    ((struct totals *)context)[interval.node].self_ns += interval.end_ns - interval.start_ns;
    return 0;
}

static void add_up(struct measure *measure)
{
    const struct tw_exec_tree *tree = measure->runs->tree;
    struct totals *totals = measure->totals;

    measure->failed = tw_self_times_walk(tree, add_self_time, totals) < 0;
    for (uint32_t i = 1; i < tree->processes.count; i++)
        totals[tree->processes.items[i].running].own_cpu_ns += tree->processes.items[i].cpu_ns;
    for (uint32_t i = tree->nodes.count - 1; i > 0; i--) {
        struct totals *parent = &totals[tw_exec_tree_node(tree, i)->parent];

        totals[i].end_ns = MAX(totals[i].end_ns, (int64_t)tw_exec_tree_node(tree, i)->end_ns);
        totals[i].cpu_ns += totals[i].own_cpu_ns;
        parent->end_ns = MAX(parent->end_ns, totals[i].end_ns);
        parent->cpu_ns += totals[i].cpu_ns;
    }
}

/* The first run says what a step is. One without a partner stands for all that is below it. */
static void add_step(struct measure *measure, struct timing *timing, uint32_t node)
{
    const struct runs *runs = measure->runs;
    const struct tw_exec_node *exec = tw_exec_tree_node(runs->tree, node);
    const struct tw_step_node *place = &measure->steps.nodes[node];
    uint32_t side = side_of(runs->tree, node), partner = runs_partner(runs, node);
    struct timed_step step = {.is_self_time = partner && place->has_steps};

    if (exec->result != 0 || place->step != node || (partner && side == SECOND) ||
        (exec->parent && !runs_partner(runs, exec->parent)))
        return;
    step.nodes[side] = node;
    step.nodes[!side] = partner;
    step.title = partner ? partner : node;
    step.title = step.is_self_time ? step.title : measure->steps.nodes[step.title].title;
    for (side = 0; side < SIDES; side++) {
        const struct totals *totals = &measure->totals[step.nodes[side]];
        int64_t start_ns = tw_exec_tree_node(runs->tree, step.nodes[side])->start_ns;

        if (step.nodes[side]) {
            step.wall_ns[side] = step.is_self_time ? totals->self_ns : totals->end_ns - start_ns;
            step.cpu_ns[side] = step.is_self_time ? totals->own_cpu_ns : totals->cpu_ns;
        }
    }
    measure->failed |= TW_ARRAY_ADD(&timing->steps, step) < 0;
}

static int by_size(const void *a, const void *b)
{
    return TW_ARRAY_ORDER(*(const double *)a, *(const double *)b);
}

static double median(struct measure *measure, double otherwise)
{
    TW_ARRAY_SORT(&measure->samples, by_size);
    return measure->samples.count >= FEWEST_SAMPLES
               ? measure->samples.items[(measure->samples.count - 1) / 2]
               : otherwise;
}

static double distance(double a, double b)
{
    return a > b ? a - b : b - a;
}

static void add_sample(struct measure *measure, int64_t part, int64_t cpu_ns)
{
    if (cpu_ns >= BUSY_NS && part > 0)
        measure->failed |= TW_ARRAY_ADD(&measure->samples, (double)part / (double)cpu_ns) < 0;
}

static void find_noise(struct measure *measure, const struct timing *timing)
{
    const struct timed_step *steps = timing->steps.items;

    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < timing->steps.count; i++)
            add_sample(measure, steps[i].wall_ns[side], steps[i].cpu_ns[side]);

        /* More than a few times is no busy machine, but steps that wait for something. */
        double stretch = median(measure, 1);
        measure->stretches[side] = STRETCH_MARGIN * MAX(1, MIN(stretch, 8));
        measure->samples.count = 0;
    }
    for (uint32_t i = 0; i < timing->steps.count; i++)
        add_sample(measure, steps[i].cpu_ns[SECOND], steps[i].cpu_ns[FIRST]);

    double usual = median(measure, 1);
    for (uint32_t i = 0; i < measure->samples.count; i++)
        measure->samples.items[i] = distance(measure->samples.items[i] / usual, 1);

    double scatter =
        measure->samples.count >= FEWEST_FOR_SCATTER ? DEVIATIONS * median(measure, 0) : 0;
    measure->cpu_noise = MAX(CPU_NOISE, scatter);
}

static double idle_of(const struct measure *measure, const struct timed_step *step, enum side side)
{
    return MAX(0,
               (double)step->wall_ns[side] - (double)step->cpu_ns[side] * measure->stretches[side]);
}

static double cpu_of(const struct timed_step *step, enum side side)
{
    return (double)MIN(step->cpu_ns[side], step->wall_ns[side]);
}

/* How much longer a step took, less what the state of the machine explains. */
static double real_change(const struct measure *measure, const struct timed_step *step)
{
    /* On a busy machine, one step waits for a processor much longer than another. */
    double busy = MAX(measure->stretches[FIRST], measure->stretches[SECOND]) / STRETCH_MARGIN - 1;
    double queued = busy * (cpu_of(step, FIRST) + BUSY_NS);
    double idle = idle_of(measure, step, SECOND) - idle_of(measure, step, FIRST);
    double work =
        cpu_of(step, SECOND) - cpu_of(step, FIRST) + idle - MAX(-queued, MIN(idle, queued));
    double wall = (double)(step->wall_ns[SECOND] - step->wall_ns[FIRST]);

    return work > 0 ? MAX(0, MIN(work, wall)) : MIN(0, MAX(work, wall));
}

static bool is_noise(const struct measure *measure, const struct timed_step *step)
{
    return distance(real_change(measure, step), 0) <=
           NOISE_NS + measure->cpu_noise * cpu_of(step, FIRST) +
               IDLE_NOISE * idle_of(measure, step, FIRST);
}

/* The second run is shortened as its steps would be, had only their real changes happened. */
static void find_growth(struct measure *measure, struct timing *timing)
{
    const struct tw_exec_tree *tree = measure->runs->tree;
    double seen = 1, real = 1, cpu = 0, work = 1;

    for (uint32_t i = 0; i < tree->sources.count; i++) {
        const struct tw_exec_source *source = &tree->sources.items[i];

        timing->wall_ns[source->input] += source->last_ns - source->first_ns;
    }
    for (uint32_t i = 0; i < timing->steps.count; i++) {
        const struct timed_step *step = &timing->steps.items[i];

        seen += (double)step->wall_ns[SECOND];
        real += step->nodes[SECOND] ? (double)step->wall_ns[FIRST] + real_change(measure, step) : 0;
        cpu += cpu_of(step, FIRST);
        work += cpu_of(step, FIRST) + idle_of(measure, step, FIRST);
    }

    double first = (double)timing->wall_ns[FIRST];
    double second = (double)timing->wall_ns[SECOND] * MIN(1, real / seen);
    bool is_real = second - first > NOISE_NS + first * MAX(RUN_NOISE, CPU_NOISE * cpu / work);
    timing->growth = is_real && first > 0 ? second / first - 1 : 0;
}

static int largest_change_first(const void *a, const void *b)
{
    const struct timed_step *one = a, *other = b;
    int order = TW_ARRAY_ORDER(llabs(other->wall_ns[SECOND] - other->wall_ns[FIRST]),
                               llabs(one->wall_ns[SECOND] - one->wall_ns[FIRST]));

    return order ? order : TW_ARRAY_ORDER(one->title, other->title);
}

static void drop_noise(struct measure *measure, struct timing *timing)
{
    uint32_t kept = 0;

    for (uint32_t i = 0; i < timing->steps.count; i++) {
        const struct timed_step *step = &timing->steps.items[i];

        if (step->nodes[FIRST] && step->nodes[SECOND] && is_noise(measure, step))
            timing->within_noise++;
        else
            timing->steps.items[kept++] = *step;
    }
    timing->steps.count = kept;
}

int timing_find(struct timing *timing, const struct runs *runs)
{
    const struct tw_accesses none = {0};
    struct measure measure = {runs,
                              .totals = calloc(runs->tree->nodes.count, sizeof(struct totals))};

    measure.failed = tw_steps_init(&measure.steps, runs->tree, &none) < 0 || !measure.totals;
    if (!measure.failed) {
        add_up(&measure);
        for (uint32_t i = 1; i < runs->tree->nodes.count; i++)
            add_step(&measure, timing, i);
        find_noise(&measure, timing);
        find_growth(&measure, timing);
        drop_noise(&measure, timing);
        TW_ARRAY_SORT(&timing->steps, largest_change_first);
    }
    tw_steps_finish(&measure.steps);
    free(measure.totals);
    TW_ARRAY_FINISH(&measure.samples);
    return measure.failed ? -ENOMEM : 0;
}
