/*
 * The kinds of message and their fields. They are also the names in JSON records. Any field may be
 * in any state, or absent, and later releases add kinds and fields.
 */
#ifndef TRACEWIRE_NAMES_H
#define TRACEWIRE_NAMES_H

/* TW_CLASS_EVENT */

#define TW_EVENT_INFO    "info"    /* message */
#define TW_EVENT_WARNING "warning" /* message */
#define TW_EVENT_ERROR   "error"   /* message */

/* A fork. The pid is the new process, never a thread. ppid (the process that forked), comm. */
#define TW_EVENT_NEW_CHILD "new-child"

/*
 * One call of exec, timed at its start. The pid is the process.
 *   syscall, and for "execveat" dirfd and flags; result (0 or negative errno); tid; ppid
 *   comm            before the call
 *   filename, argv, env   as passed; env is a list of bytes
 *   exe             the program that then ran; absent after a failure
 *   cwd, cgroup     the latter is the path in the unified hierarchy
 *   cred            after the call: {uid, euid, suid, fsuid, gid, egid, sgid, fsgid, groups: []}
 *   interpreters    the #! chain, the script's own first: [{path, arg (if it has one)}]
 *   fds             what the program inherits, or would have, so none that closes on exec; rising:
 *                   [{fd, path, flags, offset, inode, mount_id}]
 *   response_files  on request, the @files among the arguments: [{path, content}]
 */
#define TW_EVENT_EXEC "exec"

#define TW_EVENT_TRACEE_SPAWN "tracee-spawn" /* the command's process exists: argv */
#define TW_EVENT_TRACEE_EXIT  "tracee-exit"  /* it ended: exit_code or signal */

/*
 * A kernel trace event. The pid is the task, which may be a thread. cpu, comm, tgid, flags,
 * context, instance, system, name, fields (a map), and three lists of names: symbolic, unknown,
 * missing. Under a clock that counts ticks, it has ticks and no time.
 */
#define TW_EVENT_TRACE "trace-event"

/* TW_CLASS_STATE. An answer to a request has request, which is that request's id. */

/* A process's last thread ended. exit_code or signal; usage: {user_ns, system_ns, max_rss_kb}. */
#define TW_STATE_EXIT "exit"

/* The process is held until it is resumed or detached. breakpoint (its number), stop, filename. */
#define TW_STATE_BREAKPOINT_HIT "breakpoint-hit"

/* breakpoint, spec, enabled. Also sent at the start for each breakpoint that options set. */
#define TW_STATE_BREAKPOINT_SET "breakpoint-set"

#define TW_STATE_BREAKPOINT_REMOVED "breakpoint-removed" /* breakpoint */
#define TW_STATE_RESUMED            "resumed"
#define TW_STATE_DETACHED           "detached" /* stopped */
#define TW_STATE_TERMINATED         "terminated"

/* A request that fails is answered by its own kind with this after it, and message. */
#define TW_STATE_ERROR_SUFFIX "-error"

/* TW_CLASS_FATAL */

#define TW_FATAL "fatal" /* message */

/* TW_CLASS_STREAM */

/*
 * Before any other message of a source. plugin; clock ("monotonic" from backends); wall_offset_ns
 * (add it to a time for time since 1970); and the command's starting cwd, env and fds.
 */
#define TW_STREAM_SOURCE "source"

/* Its last. lines: {read, continued, skipped, unparsed}; tracer; entries: {kept, written}. */
#define TW_STREAM_SOURCE_END "source-end"

/* Records were lost. count (null if unknown), reason, cpu. */
#define TW_STREAM_LOSS "loss"

/* The last message of all. exit_status (as a shell gives it), signal (if one ended it), lost. */
#define TW_STREAM_END "end"

/* TW_CLASS_REQUEST */

/*
 * Adds a breakpoint or, given breakpoint, changes one. enabled (true if absent), and spec:
 * "{sysenter|sysexit}:{in-filename|exact-filename|argv-regex}:PATTERN".
 */
#define TW_REQUEST_SET_BREAKPOINT "set-breakpoint"

#define TW_REQUEST_REMOVE_BREAKPOINT "remove-breakpoint" /* breakpoint */
#define TW_REQUEST_RESUME            "resume"            /* the envelope's pid */

/*
 * Lets go of the envelope's pid. With stopped, it is left stopped for a debugger. A process under a
 * seccomp filter could no longer exec: that is refused, with needs_force, unless force is true.
 */
#define TW_REQUEST_DETACH "detach"

/* Sends signal (SIGTERM if absent) to the envelope's pid or, with none, to every traced process. */
#define TW_REQUEST_TERMINATE "terminate"

/* Fields */

#define TW_FIELD_ADDRESSES      "addresses"
#define TW_FIELD_ARG            "arg"
#define TW_FIELD_ARGV           "argv"
#define TW_FIELD_BREAKPOINT     "breakpoint"
#define TW_FIELD_CGROUP         "cgroup"
#define TW_FIELD_CLOCK          "clock"
#define TW_FIELD_COMM           "comm"
#define TW_FIELD_CONTENT        "content"
#define TW_FIELD_CONTEXT        "context"
#define TW_FIELD_COUNT          "count"
#define TW_FIELD_CPU            "cpu"
#define TW_FIELD_CRED           "cred"
#define TW_FIELD_CWD            "cwd"
#define TW_FIELD_DIRFD          "dirfd"
#define TW_FIELD_ENABLED        "enabled"
#define TW_FIELD_ENTRIES        "entries"
#define TW_FIELD_ENV            "env"
#define TW_FIELD_EXE            "exe"
#define TW_FIELD_EXIT_CODE      "exit_code"
#define TW_FIELD_EXIT_STATUS    "exit_status"
#define TW_FIELD_FD             "fd"
#define TW_FIELD_FDS            "fds"
#define TW_FIELD_FIELDS         "fields"
#define TW_FIELD_FILENAME       "filename"
#define TW_FIELD_FLAGS          "flags"
#define TW_FIELD_FORCE          "force"
#define TW_FIELD_INODE          "inode"
#define TW_FIELD_INSTANCE       "instance"
#define TW_FIELD_INTERPRETERS   "interpreters"
#define TW_FIELD_LINES          "lines"
#define TW_FIELD_LOST           "lost"
#define TW_FIELD_MAX_RSS_KB     "max_rss_kb"
#define TW_FIELD_MESSAGE        "message"
#define TW_FIELD_MISSING        "missing"
#define TW_FIELD_MOUNT_ID       "mount_id"
#define TW_FIELD_NAME           "name"
#define TW_FIELD_NEEDS_FORCE    "needs_force"
#define TW_FIELD_OFFSET         "offset"
#define TW_FIELD_PATH           "path"
#define TW_FIELD_PLUGIN         "plugin"
#define TW_FIELD_PPID           "ppid"
#define TW_FIELD_REASON         "reason"
#define TW_FIELD_REQUEST        "request"
#define TW_FIELD_RESPONSE_FILES "response_files"
#define TW_FIELD_RESULT         "result"
#define TW_FIELD_SIGNAL         "signal"
#define TW_FIELD_SPEC           "spec"
#define TW_FIELD_STOP           "stop"
#define TW_FIELD_STOPPED        "stopped"
#define TW_FIELD_SYMBOLIC       "symbolic"
#define TW_FIELD_SYSCALL        "syscall"
#define TW_FIELD_SYSTEM         "system"
#define TW_FIELD_SYSTEM_NS      "system_ns"
#define TW_FIELD_TGID           "tgid"
#define TW_FIELD_TICKS          "ticks"
#define TW_FIELD_TID            "tid"
#define TW_FIELD_TRACER         "tracer"
#define TW_FIELD_UNKNOWN        "unknown"
#define TW_FIELD_USAGE          "usage"
#define TW_FIELD_USER_NS        "user_ns"
#define TW_FIELD_WALL_OFFSET_NS "wall_offset_ns"

#endif
