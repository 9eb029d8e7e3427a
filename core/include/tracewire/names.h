/*
 * The kinds of message and their fields. JSON records use the same names. Any field may be in any
 * state, or absent, and later releases add kinds and fields.
 */
#ifndef TRACEWIRE_NAMES_H
#define TRACEWIRE_NAMES_H

/* TW_CLASS_EVENT */

/* Notices: text for the user. Field: message. */
#define TW_EVENT_INFO    "info"
#define TW_EVENT_WARNING "warning"
#define TW_EVENT_ERROR   "error"

/* A fork. The pid is the new process, never a thread. Fields: ppid (who forked), comm. */
#define TW_EVENT_NEW_CHILD "new-child"

/*
 * One call of exec, timed at its start. The pid is the process. Fields:
 *   syscall         "execve", or "execveat", which also has dirfd and flags
 *   result          0 or a negative errno
 *   tid, ppid       the thread that made the call, and the parent process
 *   comm            the process's name before the call
 *   filename, argv, env   as they were passed; env is a list of bytes
 *   exe             the program that then ran; absent after a failure
 *   cwd             the working directory
 *   cgroup          the path in the unified hierarchy
 *   loginuid        the user who logged in; null outside any login
 *   tty             the controlling terminal, such as "pts/3"; null if there is none
 *   cred            after the call: {uid, euid, suid, fsuid, gid, egid, sgid, fsgid, groups: []}
 *   interpreters    the #! chain, the script's own first: [{path, arg (if it has one)}]
 *   fds             the descriptors that the program inherits (or would have, had the call worked),
 *                   in rising order: [{fd, path, flags, offset, inode, mount_id}]
 *   response_files  on request, the @files among the arguments: [{path, content}]
 */
#define TW_EVENT_EXEC "exec"

/*
 * What a program touched. A backend collects these only on request. Each has `by`, the id of the
 * exec whose program did it, or null if the trace does not have that exec. A source adds `by` as
 * the integer 0, and the core fills it in. docs/reference/touches.md describes the other fields.
 *   file      op; path, real, mtime_ns; to, to_real, to_mtime_ns; file_type; fd; and, only when
 *             they are true, in_place, loaded, exchange, symbolic and writing; result for a
 *             refused call; on request, sha256 and size
 *   network   op; address, port and protocol, or else path; result (0 or a negative errno)
 *   stderr    text (partial if its middle was left out) and size, once the program has ended
 *   stdout    the same for standard output
 * A warning that has hidden_by, such as "io_uring" or "daemon", means that some of them may be
 * missing. If it also has lost_kind, only events of that kind may be.
 */
#define TW_EVENT_FILE    "file"
#define TW_EVENT_NETWORK "network"
#define TW_EVENT_STDERR  "stderr"
#define TW_EVENT_STDOUT  "stdout"

/* The values of op in a file event. */
#define TW_OP_READ    "read"
#define TW_OP_WRITE   "write"
#define TW_OP_MISSING "missing"
#define TW_OP_LIST    "list"
#define TW_OP_REMOVE  "remove"
#define TW_OP_RENAME  "rename"
#define TW_OP_LINK    "link"
#define TW_OP_PROBE   "probe"
#define TW_OP_DENIED  "denied"
#define TW_OP_TOUCH   "touch"
#define TW_OP_EXISTS  "exists"
#define TW_OP_CONTENT "content"

/* The values of op in a network event. */
#define TW_OP_CONNECT "connect"
#define TW_OP_BIND    "bind"
#define TW_OP_SEND    "send"

/* The command's own process exists. Field: argv. */
#define TW_EVENT_TRACEE_SPAWN "tracee-spawn"

/* The command's own process ended. Field: exit_code or signal. */
#define TW_EVENT_TRACEE_EXIT "tracee-exit"

/*
 * What a live process waited for when the time limit was reached. Fields: by; on ("input", "pipe",
 * "lock", "child", "socket", "sleep", "cpu" or "unknown"); path; and holder, the pid that it waited
 * for.
 */
#define TW_EVENT_WAITING "waiting"

/*
 * A kernel trace event. The pid is the task, which may be a thread. Fields: cpu, comm, tgid, flags,
 * context, instance, system, name, and fields, which is the map of the event's own. The lists
 * symbolic, unknown and missing name those of its own that were not read as their format declares.
 * The map labels, if there is one, gives the name that a field's number stands for, such as "S" for
 * a task's state, "openat" for a system call's id, or "ENOENT" for its result.
 * If the trace's clock counts ticks, the event has the field ticks and no time.
 */
#define TW_EVENT_TRACE "trace-event"
/* Since 1.2. The format file of such an event. */
#define TW_EVENT_TRACE_FORMAT "trace-format"

/* TW_CLASS_STATE. An answer to a request has that request's id in the field request. */

/*
 * A process's last thread ended. Fields: exit_code or signal, and usage, which is {user_ns,
 * system_ns, max_rss_kb} and, if a tracer held the process, its last program's stops.
 */
#define TW_STATE_EXIT "exit"

/*
 * A process hit a breakpoint, and is held until it is resumed or detached. Fields: breakpoint (its
 * number), stop, filename.
 */
#define TW_STATE_BREAKPOINT_HIT "breakpoint-hit"

/*
 * A breakpoint was added or changed. This is also sent at the start for each one that an option
 * set. Fields: breakpoint, spec, enabled.
 */
#define TW_STATE_BREAKPOINT_SET "breakpoint-set"

#define TW_STATE_BREAKPOINT_REMOVED "breakpoint-removed" /* field: breakpoint */
#define TW_STATE_RESUMED            "resumed"
#define TW_STATE_DETACHED           "detached" /* field: stopped */
#define TW_STATE_WAITING_REPORTED   "waiting-reported"
#define TW_STATE_TERMINATED         "terminated"

/* A failed request is answered by its own kind plus this, as in "resume-error". Field: message. */
#define TW_STATE_ERROR_SUFFIX "-error"

/* TW_CLASS_FATAL */

#define TW_FATAL "fatal" /* field: message */

/* TW_CLASS_STREAM */

/*
 * The first message of each source. Fields: plugin; clock ("monotonic" from backends);
 * wall_offset_ns (add it to a message's time to get the time since 1970); and the cwd, env and fds
 * that the command started with. If it collects file, network or stderr events, the list collected
 * names them, and "probe" too if that is on.
 *
 * In a piece of a rotated output it also has series, which names the run, and piece, which counts
 * from 1. The field continued is true in a source that began in an earlier piece, and in a
 * source-end or an end that only closes a piece.
 * Beside a command it also has its umask, and limits: a map of the soft limits that are set.
 */
#define TW_STREAM_SOURCE "source"

/*
 * The last message of each source. After a kernel trace it may have the fields tracer, entries
 * ({kept, written}) and lines ({read, continued, skipped, unparsed}).
 */
#define TW_STREAM_SOURCE_END "source-end"

/*
 * Records were lost. Fields: count (null if unknown), reason, cpu, and lost_kind if they were all
 * events of that kind.
 */
#define TW_STREAM_LOSS "loss"

/*
 * The records of an audit trail, which show that it is whole. A start follows the source's message,
 * and has gap_ns (for how long nothing was recorded, if the output has earlier pieces) and
 * interval_ns (if there are heartbeats). A heartbeat has the totals events and lost, and
 * interval_ns. A stop has those totals and reason: "signal", "failure", "time-limit" or "ended".
 */
#define TW_STREAM_START     "start"
#define TW_STREAM_HEARTBEAT "heartbeat"
#define TW_STREAM_STOP      "stop"

/*
 * The last message of all. Fields: exit_status (as a shell gives it), signal (if one ended the
 * command) and lost (the total). Since 1.1, interrupted is there and true if a signal or a sink
 * ended this trace, or a recording that it replays, so that what came after is missing. Likewise,
 * excerpt is true if the inputs are only some of the pieces of a rotated trace, and timed_out if
 * the time limit ended the command. The list filtered has the kinds of event that a filter, a
 * selection or a transform kept from this sink, now or when the trace was recorded. Those that only
 * this run's selection kept out are also in filtered_here.
 */
#define TW_STREAM_END "end"

/* TW_CLASS_REQUEST */

/*
 * Adds a breakpoint, or changes the one whose number is in the field breakpoint. The other fields
 * are enabled (true if absent) and spec, which reads
 * "{sysenter|sysexit}:{in-filename|exact-filename|argv-regex}:PATTERN".
 */
#define TW_REQUEST_SET_BREAKPOINT "set-breakpoint"

#define TW_REQUEST_REMOVE_BREAKPOINT "remove-breakpoint" /* field: breakpoint */
#define TW_REQUEST_RESUME            "resume"            /* resumes the envelope's pid */

/*
 * Stops tracing the envelope's pid. If the field stopped is true, the process is left stopped for a
 * debugger. A process under tracewire's seccomp filter could no longer exec once it is detached, so
 * the request is then refused, with needs_force in the answer, unless the field force is true.
 */
#define TW_REQUEST_DETACH "detach"

/* Sends signal (SIGTERM if absent) to the envelope's pid or, with none, to every traced process. */
#define TW_REQUEST_TERMINATE "terminate"

/* Asks for a waiting event of each live process. The update waiting-reported follows them. */
#define TW_REQUEST_WAITING "report-waiting"

/* Fields */

#define TW_FIELD_ADDRESS          "address"
#define TW_FIELD_ADDRESSES        "addresses"
#define TW_FIELD_ARG              "arg"
#define TW_FIELD_ARGV             "argv"
#define TW_FIELD_BREAKPOINT       "breakpoint"
#define TW_FIELD_BY               "by"
#define TW_FIELD_CGROUP           "cgroup"
#define TW_FIELD_CLOCK            "clock"
#define TW_FIELD_COLLECTED        "collected"
#define TW_FIELD_COMM             "comm"
#define TW_FIELD_CONTENT          "content"
#define TW_FIELD_CONTEXT          "context"
#define TW_FIELD_CONTINUED        "continued"
#define TW_FIELD_COUNT            "count"
#define TW_FIELD_CPU              "cpu"
#define TW_FIELD_CRED             "cred"
#define TW_FIELD_CWD              "cwd"
#define TW_FIELD_DIRFD            "dirfd"
#define TW_FIELD_EARLIER_UNTIL_NS "earlier_until_ns"
#define TW_FIELD_ENABLED          "enabled"
#define TW_FIELD_ENTRIES          "entries"
#define TW_FIELD_ENV              "env"
#define TW_FIELD_EVENTS           "events"
#define TW_FIELD_EXCERPT          "excerpt"
#define TW_FIELD_EXCHANGE         "exchange"
#define TW_FIELD_EXE              "exe"
#define TW_FIELD_EXIT_CODE        "exit_code"
#define TW_FIELD_EXIT_STATUS      "exit_status"
#define TW_FIELD_FD               "fd"
#define TW_FIELD_FDS              "fds"
#define TW_FIELD_FIELDS           "fields"
#define TW_FIELD_FILENAME         "filename"
#define TW_FIELD_FILE_TYPE        "file_type"
#define TW_FIELD_FILTERED         "filtered"
#define TW_FIELD_FILTERED_HERE    "filtered_here"
#define TW_FIELD_FLAGS            "flags"
#define TW_FIELD_FORCE            "force"
#define TW_FIELD_GAP_NS           "gap_ns"
#define TW_FIELD_HIDDEN_BY        "hidden_by"
#define TW_FIELD_HOLDER           "holder"
#define TW_FIELD_HOSTNAME         "hostname"
#define TW_FIELD_INODE            "inode"
#define TW_FIELD_INSTANCE         "instance"
#define TW_FIELD_INTERPRETERS     "interpreters"
#define TW_FIELD_INTERRUPTED      "interrupted"
#define TW_FIELD_INTERVAL_NS      "interval_ns"
#define TW_FIELD_IN_PLACE         "in_place"
#define TW_FIELD_LABELS           "labels"
#define TW_FIELD_LIMITS           "limits"
#define TW_FIELD_LINES            "lines"
#define TW_FIELD_LOADED           "loaded"
#define TW_FIELD_LOGINUID         "loginuid"
#define TW_FIELD_LOST             "lost"
#define TW_FIELD_LOST_KIND        "lost_kind"
#define TW_FIELD_MAX_RSS_KB       "max_rss_kb"
#define TW_FIELD_MESSAGE          "message"
#define TW_FIELD_MISSING          "missing"
#define TW_FIELD_MOUNT_ID         "mount_id"
#define TW_FIELD_MTIME_NS         "mtime_ns"
#define TW_FIELD_NAME             "name"
#define TW_FIELD_NEEDS_FORCE      "needs_force"
#define TW_FIELD_OFFSET           "offset"
#define TW_FIELD_ON               "on"
#define TW_FIELD_OP               "op"
#define TW_FIELD_PATH             "path"
#define TW_FIELD_PIECE            "piece"
#define TW_FIELD_PLUGIN           "plugin"
#define TW_FIELD_PORT             "port"
#define TW_FIELD_PPID             "ppid"
#define TW_FIELD_PREVIOUS_SHA256  "previous_sha256"
#define TW_FIELD_PROTOCOL         "protocol"
#define TW_FIELD_REAL             "real"
#define TW_FIELD_REASON           "reason"
#define TW_FIELD_REQUEST          "request"
#define TW_FIELD_RESPONSE_FILES   "response_files"
#define TW_FIELD_RESULT           "result"
#define TW_FIELD_SERIES           "series"
#define TW_FIELD_SHA256           "sha256"
#define TW_FIELD_SIGNAL           "signal"
#define TW_FIELD_SIZE             "size"
#define TW_FIELD_SPEC             "spec"
#define TW_FIELD_STOP             "stop"
#define TW_FIELD_STOPPED          "stopped"
#define TW_FIELD_STOPS            "stops"
#define TW_FIELD_SYMBOLIC         "symbolic"
#define TW_FIELD_SYSCALL          "syscall"
#define TW_FIELD_SYSTEM           "system"
#define TW_FIELD_SYSTEM_NS        "system_ns"
#define TW_FIELD_TEXT             "text"
#define TW_FIELD_TGID             "tgid"
#define TW_FIELD_TICKS            "ticks"
#define TW_FIELD_TID              "tid"
#define TW_FIELD_TIMED_OUT        "timed_out"
#define TW_FIELD_TO               "to"
#define TW_FIELD_TO_MTIME_NS      "to_mtime_ns"
#define TW_FIELD_TO_REAL          "to_real"
#define TW_FIELD_TRACER           "tracer"
#define TW_FIELD_TTY              "tty"
#define TW_FIELD_UMASK            "umask"
#define TW_FIELD_UNKNOWN          "unknown"
#define TW_FIELD_USAGE            "usage"
#define TW_FIELD_USER_NS          "user_ns"
#define TW_FIELD_WALL_OFFSET_NS   "wall_offset_ns"
#define TW_FIELD_WRITING          "writing"

#endif
