"""Made-up trace text with exact times, and the reports' answers about it."""

import json

from captures import line
from harness import tracewire


def at(microseconds, body, task="sh-10", cpu=0):
    return line(body, task, f"{5 + microseconds / 1e6:.6f}", cpu=cpu)


def wake(microseconds, pid, name="sched_wakeup", cpu=0):
    return at(microseconds, f"{name}: comm=t{pid} pid={pid} prio=120 target_cpu=000", cpu=cpu)


def switch(microseconds, before, after, state="S", cpu=0):
    body = (
        f"sched_switch: prev_comm=t{before} prev_pid={before} prev_prio=120 prev_state={state}"
        f" ==> next_comm=t{after} next_pid={after} next_prio=120"
    )
    return at(microseconds, body, f"t{before}-{before}", cpu)


def lost(cpu=0):
    return f"CPU:{cpu} [LOST 9 EVENTS]\n"


GRAPH = """\
# tracer: function_graph
#
# CPU  DURATION                  FUNCTION CALLS
# |     |   |                     |   |   |   |
 0)               |  outer() {
 1)               |  other() {
 0)               |    middle() {
 0)   1.000 us    |      leaf();
 0)   2.000 us    |      leaf();
 0)   7.000 us    |    }
 1)   5.000 us    |  }
 0)   3.000 us    |    leaf();
 0) + 20.000 us   |  }
"""


def text_of(sink, source, *args, **options):
    """`source` is a path, or lines of trace text."""
    if isinstance(source, list | str):
        source, options["input"] = "-", "".join(source).encode()
    return tracewire(sink, "-i", source, *args, **options).stdout.decode()


def answer(sink, source, *args, **options):
    return json.loads(text_of(sink, source, "--format", "json", *args, **options))
