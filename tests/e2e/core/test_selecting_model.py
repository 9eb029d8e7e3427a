"""Random expressions on random events, against a model that follows the manual."""

import fnmatch
import json
import operator
import random
import re

import pytest
from harness import of_type, parse_records, tracewire
from recordings import END, HEADER, as_lines, event

NUMBERS = [-2, 0, 1, 3, 10, 2**40]
WORDS = ["S", "A|B", "ab", "b a", "10", ""]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
PATHS = ["a", "b", "a.x", "a.0", "b.x.y", "fields.x", "fields.y", "id", "pid"]


def random_value(rng, depth=0):
    choices = [rng.choice(NUMBERS), rng.choice(WORDS)] * 2
    choices += [None, {"$error": "EFAULT"}, {"$redacted": "a"}]
    if depth < 2:
        choices.append([random_value(rng, depth + 1) for _ in range(rng.randrange(3))])
        choices.append({key: random_value(rng, depth + 1) for key in rng.sample("xy", 1)})
    return rng.choice(choices)


def random_event(rng, id):
    members = {key: random_value(rng) for key in "ab" if rng.random() < 0.9}
    members["fields"] = {key: rng.choice(NUMBERS + WORDS) for key in "xy" if rng.random() < 0.9}
    members["labels"] = {
        key: rng.choice(WORDS[:3]) for key in members["fields"] if rng.random() < 0.5
    }
    return event(id, "sample", **members, **({"pid": id % 4} if id % 3 else {}))


def find(value, keys):
    if not keys:
        return [value]
    if isinstance(value, list) and keys[0].isdigit():
        return find(value[0], keys[1:]) if value else []
    if isinstance(value, list):
        return [found for item in value for found in find(item, keys)]
    return find(value[keys[0]], keys[1:]) if isinstance(value, dict) and keys[0] in value else []


def holds(value, label, op, literal):
    if isinstance(value, list):
        return any(holds(item, None, op, literal) for item in value)
    if isinstance(value, dict) and "$redacted" in value and op in ("~", "=~"):
        value = value["$redacted"] + "<redacted>"
    if not isinstance(value, int | str):
        return False
    if op == "!=":
        return not holds(value, label, "==", literal)
    is_number = re.fullmatch(r"-?\d+", literal) and op not in ("~", "=~")
    if is_number and (isinstance(value, int) or (op != "==" and value.isdigit())):
        return bool(
            (ORDERS | {"==": operator.eq, "&": operator.and_})[op](int(value), int(literal))
        )
    text = value if isinstance(value, str) else label or str(value)
    if op == "~":
        return fnmatch.fnmatchcase(text, literal)
    if op == "=~":
        return bool(re.search(literal, text))
    return text == literal if op == "==" else not is_number and literal in text.split("|")


def random_comparison(rng):
    path = rng.choice(PATHS)
    keys = path.split(".")
    op = rng.choice(["", "==", "==", "!=", "~", "=~", "&", *ORDERS])
    if not op:
        return path, lambda record: any(value is not None for value in find(record, keys))
    literals = {"~": ["*", "a*", "?", "*[0B]"], "=~": ["^a", "b$|S", "[0-9]{2}"], "&": ["1", "B"]}
    literal = str(rng.choice(literals.get(op, NUMBERS if op in ORDERS else NUMBERS + WORDS)))
    is_bare = re.fullmatch(r"[-\w*?]+", literal) and rng.random() < 0.7

    def test(record):
        label = record["labels"].get(keys[1]) if keys[0] == "fields" else None
        return any(holds(value, label, op, literal) for value in find(record, keys))

    return f"{path} {op} {literal if is_bare else json.dumps(literal)}", test


def random_expression(rng, depth):
    """Its text, how tightly that binds, and its meaning."""
    joint = rng.choice(["", "!", "&&", "||"]) if depth else ""
    if not joint:
        text, test = random_comparison(rng)
        return text, 3, test
    binding = {"!": 3, "&&": 2, "||": 1}[joint]
    parts = [random_expression(rng, depth - 1) for _ in range(1 if joint == "!" else 3)]
    texts = [f"({text})" if its < binding or rng.random() < 0.2 else text for text, its, _ in parts]
    if joint == "!":
        return "!" + texts[0], 3, lambda record: not parts[0][2](record)
    combine = all if joint == "&&" else any
    return f" {joint} ".join(texts), binding, lambda r: combine(test(r) for _, _, test in parts)


@pytest.mark.parametrize("seed", range(3))
def test_the_evaluator_agrees_with_the_model(tmp_path, seed):
    rng = random.Random(seed)
    records = [random_event(rng, id) for id in range(1, 61)]
    cases = [random_expression(rng, number % 4) for number in range(200)]
    sinks = [
        {"sink": "json", "output": str(number), "filter": {"where": text}}
        for number, (text, _, _) in enumerate(cases)
    ]
    (tmp_path / "p.json").write_text(json.dumps({"sinks": sinks}))
    tracewire("run", "p.json", "-i", "-", input=as_lines([HEADER, *records, END]), cwd=tmp_path)
    mixed = 0
    for number, (text, _, test) in enumerate(cases):
        written = of_type(parse_records((tmp_path / str(number)).read_bytes()), "event")
        assert [e["id"] for e in written] == [e["id"] for e in records if test(e)], text
        mixed += 0 < len(written) < len(records)
    assert mixed > 80
