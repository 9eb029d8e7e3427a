// Fills the page in from its data. Traced text only ever becomes a text node.
(({ Timeline, duration, size }) => {
  const MOST_LISTED = 100;
  const IS_CRITICAL = 1;
  const HAS_FAILED = 2;
  const ROLES = {
    inputs: "read",
    listed: "listed",
    outputs: "written",
    removed: "removed",
    temporary: "made and removed",
    refused: "tried without success",
  };
  const PLACES = {
    home: "the home folder",
    temp: "temporary folders",
    system: "the system",
    kernel: "/proc, /sys and /dev",
    other: "other places",
  };

  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const nanoseconds = (ns) => duration(ns / 1000);
  const counted = (count, noun) =>
    `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

  /** An element such as "p.faint". Children that are false or undefined are left out. */
  function make(kind, ...children) {
    const [tag, className] = kind.split(".");
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.filter(Boolean));
    return element;
  }

  const figures = (rows) =>
    rows
      .filter(([, value]) => value)
      .map(([name, value]) => make("div", make("dt", name), make("dd", value)));
  const row = (tag, cells) => make("tr", ...cells.map((cell) => make(tag, cell)));

  function readStep([
    id,
    start,
    length,
    cpu,
    memory,
    flags,
    name,
    output,
    command,
    folder,
    message,
    reads,
    readCount,
    writes,
    writeCount,
  ]) {
    const kind = flags & HAS_FAILED ? "failed" : flags & IS_CRITICAL ? "critical" : "step";
    return {
      id,
      start,
      end: start + length,
      cpu,
      memory,
      kind,
      name,
      output,
      command,
      folder,
      message,
      reads,
      readCount,
      writes,
      writeCount,
    };
  }

  const steps = data.steps.map(readStep).sort((a, b) => a.start - b.start);
  const longest = [...steps].sort((a, b) => b.end - b.start - (a.end - a.start));
  const timeline = new Timeline(byId("timeline"), steps, data.wall_ns / 1000, choose);

  function fileList(title, numbers, count) {
    const rest = count - numbers.length;
    const lines = numbers.map((number) => data.files[number]);
    if (rest > 0)
      lines.push(`(${counted(rest, numbers.length ? "more file" : "file")}, such as the system's)`);
    return count > 0 && make("div", make("h4", title), make("pre", lines.join("\n")));
  }

  function choose(step) {
    const marks = { critical: "On the critical path", failed: "Failed" };
    const parts =
      step.command === undefined
        ? [make("p.note", "The details of this step were left out, to keep the page small.")]
        : [
            make("h4", step.folder ? `Command, in ${step.folder}` : "Command"),
            make("pre", step.command),
            step.message &&
              make("div", make("h4", "Error output"), make("pre.lines", step.message)),
            fileList("Wrote", step.writes, step.writeCount),
            fileList("Read", step.reads, step.readCount),
          ];
    const rows = [
      ["From", duration(step.start)],
      ["For", duration(step.end - step.start)],
      ["CPU", step.cpu && duration(step.cpu)],
      ["Memory", step.memory && size(step.memory)],
    ];
    byId("details").replaceChildren(
      make(
        "div",
        make("h3", `#${step.id} ${step.name} `, make("span.faint", marks[step.kind])),
        make("dl", ...figures(rows)),
        ...parts,
      ),
    );
    timeline.show(step);
  }

  function stepButton(kind, step, ...children) {
    const button = make(`button.${kind}`, ...children);
    button.addEventListener("click", () => {
      choose(step);
      byId("details").scrollIntoView({ block: "nearest" });
    });
    return button;
  }

  /** The name of a failure or a finding, which leads to its step if it has one. */
  function named({ name, step: id }) {
    const step = steps.find((each) => each.id === id);
    return step ? stepButton("link", step, make("code", name)) : make("code", name);
  }

  function search() {
    const text = byId("search").value.trim().toLowerCase();
    const has = (words) => words?.toLowerCase().includes(text);
    const files = data.files.map(has);
    const hasFile = (numbers) => numbers?.some((number) => files[number]);
    const found = text
      ? longest.filter(
          (step) =>
            has(step.name) ||
            has(step.output) ||
            has(step.command) ||
            hasFile(step.reads) ||
            hasFile(step.writes),
        )
      : longest;
    const item = (step) =>
      make(
        "li",
        stepButton(
          step.kind,
          step,
          make("span", duration(step.end - step.start)),
          make("span", step.name, make("span.faint", step.output && ` → ${step.output}`)),
        ),
      );
    byId("list-title").textContent = text
      ? `${counted(found.length, "step")} found${found.length > MOST_LISTED ? "; the longest" : ""}`
      : "Longest steps";
    byId("list").replaceChildren(...found.slice(0, MOST_LISTED).map(item));
    timeline.matches = text ? new Set(found) : null;
    timeline.draw();
  }

  function failureParts(failure) {
    let how = "ended";
    if (failure.waiting)
      how = `was still waiting at the time limit (${[failure.waiting, failure.path].filter(Boolean).join(": ")})`;
    else if (failure.error) how = `could not be run (${failure.error})`;
    else if (failure.signal) how = `was killed by signal ${failure.signal}`;
    else if (failure.exit_code) how = `exited with ${failure.exit_code}`;
    return [
      make(
        "h2",
        failure.certain ? "The failure began when " : "The failure probably began when ",
        named(failure),
        ` ${how}`,
      ),
      failure.message
        ? make("pre.lines", failure.message)
        : make("p.faint", "The trace has no message from it."),
      make("details", make("summary", "Its command"), make("pre", failure.command)),
    ];
  }

  function findingParts() {
    const card = (finding) =>
      make(
        "div.finding",
        make("strong", `Save ${nanoseconds(finding.saving_ns)}`),
        make(
          "div",
          make("p", named(finding), ` ${finding.evidence}`),
          make("p.faint", finding.advice),
        ),
      );
    if (!data.findings)
      return [
        make("h2", "No advice"),
        make("p", "For the critical path and for advice, record the run with --files."),
      ];
    if (!data.findings.length)
      return [
        make("h2", "Nothing stands out"),
        make("p", "No single change that tracewire knows of would make this run much faster."),
      ];
    return [make("h2", "What would make it faster"), ...data.findings.map(card)];
  }

  function showOutcome() {
    const command = data.command.length > 160 ? `${data.command.slice(0, 160)}…` : data.command;
    document.title = `${command} · tracewire`;
    byId("folder").textContent = data.folder;
    byId("command").textContent = command;
    byId("status").textContent = {
      failed: "Failed",
      succeeded: "Succeeded",
      unknown: "Outcome unknown",
    }[data.status];
    byId("status").className = data.status;
    byId("figures").append(
      ...figures([
        ["Wall time", nanoseconds(data.wall_ns)],
        ["CPU time", data.cpu_ns && nanoseconds(data.cpu_ns)],
        ["Critical path", data.critical_path_ns && nanoseconds(data.critical_path_ns)],
        ["Peak memory", timeline.memory.peak && size(timeline.memory.peak)],
        ["Steps", data.step_count.toLocaleString("en")],
        ["Programs", data.execs.toLocaleString("en")],
      ]),
    );
    byId("outcome").append(
      ...(data.failures.length ? data.failures.flatMap(failureParts) : findingParts()),
    );
    if (data.caveats.length)
      byId("outcome").append(
        make("p.note", `This page may be incomplete: ${data.caveats.join("; ")}.`),
      );
  }

  function showFolding() {
    const gone = data.step_count - steps.length;
    const bare = steps.filter((step) => step.command === undefined).length;
    const parts = [
      gone && `the ${counted(gone, "shortest step")}, in the curves too`,
      bare && `the commands and files of ${counted(bare, "short step")}`,
    ].filter(Boolean);
    byId("folded").hidden = !parts.length;
    byId("folded").textContent = `To stay small, this page leaves out ${parts.join(", and ")}.`;
  }

  function showPredictions() {
    if (data.failures.length || !(data.predictions?.length > 1)) return;
    const line = ({ jobs, wall_ns: wall, peak_memory_kb: memory }) => {
      const bar = make("div.bar");
      bar.style.width = `${(100 * wall) / data.predictions[0].wall_ns}%`;
      return row("td", [String(jobs), nanoseconds(wall), memory ? size(memory) : "-", bar]);
    };
    byId("predictions").hidden = false;
    byId("predictions").append(
      make("h2", "With other numbers of jobs"),
      make("table", row("th", ["Jobs", "Time", "Memory", ""]), ...data.predictions.map(line)),
      make("p.faint", `Nothing is gained beyond the last row. This assumes ${data.assumes}.`),
    );
  }

  function group(title, { count, rows }, isOpen) {
    const rest = count > rows.length && make("p.faint", `and ${count - rows.length} more`);
    const element = make(
      "details",
      make("summary", title),
      make(
        "table",
        ...rows.map(([path, by]) => row("td", [make("code", path), make("span.faint", by)])),
      ),
      rest,
    );
    element.open = isOpen && count <= 20;
    return element;
  }

  function showOutside() {
    const { network, outside } = data;
    const groups = [...(outside ?? [])].sort((a, b) => a.routine - b.routine);
    const title = ({ count, role, place }) =>
      `${counted(count, role === "listed" ? "folder" : "file")} ${ROLES[role]} in ${PLACES[place]}`;
    let online = make(
      "p",
      network
        ? "No use of the network was seen."
        : "Connections were not recorded (trace with --network).",
    );
    if (network?.count)
      online = group(`${counted(network.count, "address")} contacted`, network, true);
    byId("outside").append(
      online,
      ...groups.map((each) => group(title(each), each, !each.routine)),
    );
    if (!outside)
      byId("outside").append(make("p", "Files were not recorded (trace with --files)."));
  }

  byId("search").addEventListener("input", search);
  byId("search").addEventListener(
    "keydown",
    (event) => event.key === "Enter" && byId("list").querySelector("button")?.click(),
  );
  byId("zoom-in").addEventListener("click", () => timeline.zoom(2));
  byId("zoom-out").addEventListener("click", () => timeline.zoom(0.5));
  byId("zoom-all").addEventListener("click", () => timeline.view(0, timeline.length));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  showOutcome();
  showFolding();
  showPredictions();
  showOutside();
  search();
  const first = steps.find((step) => step.kind === "failed") ?? longest[0];
  if (first) choose(first);
})(globalThis.tracewire);
