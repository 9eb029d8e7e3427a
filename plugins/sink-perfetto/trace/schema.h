/* The field numbers and constants of Perfetto's trace format that are written here. */
#ifndef PERFETTO_SCHEMA_H
#define PERFETTO_SCHEMA_H

#define TRACE_PACKET 1

#define PACKET_FTRACE_EVENTS    1
#define PACKET_CLOCK_SNAPSHOT   6
#define PACKET_TIMESTAMP        8
#define PACKET_SEQUENCE_ID      10
#define PACKET_TRACK_EVENT      11
#define PACKET_INTERNED_DATA    12
#define PACKET_SEQUENCE_FLAGS   13
#define PACKET_TRACK_DESCRIPTOR 60

#define SEQUENCE_STATE_CLEARED 1
#define SEQUENCE_NEEDS_STATE   2

#define SNAPSHOT_CLOCKS    1
#define SNAPSHOT_ID        1
#define SNAPSHOT_TIMESTAMP 2
#define SNAPSHOT_REALTIME  1
#define SNAPSHOT_BOOTTIME  6

#define INTERNED_CATEGORIES        1
#define INTERNED_EVENT_NAMES       2
#define INTERNED_ANNOTATION_NAMES  3
#define INTERNED_ANNOTATION_VALUES 29
#define INTERNED_IID               1
#define INTERNED_TEXT              2

#define TRACK_UUID           1
#define TRACK_NAME           2
#define TRACK_PROCESS        3
#define TRACK_THREAD         4
#define TRACK_PARENT_UUID    5
#define TRACK_COUNTER        8
#define TRACK_CHILD_ORDERING 11
#define TRACK_SIBLING_RANK   12
#define TRACK_ORDER_EXPLICIT 3

#define PROCESS_PID  1
#define PROCESS_NAME 6
#define THREAD_PID   1
#define THREAD_TID   2
#define THREAD_NAME  5

#define EVENT_CATEGORY_IIDS        3
#define EVENT_ANNOTATIONS          4
#define EVENT_TYPE                 9
#define EVENT_NAME_IID             10
#define EVENT_TRACK_UUID           11
#define EVENT_COUNTER_VALUE        30
#define EVENT_DOUBLE_VALUE         44
#define EVENT_FLOW_IDS             47
#define EVENT_TERMINATING_FLOW_IDS 48

#define EVENT_SLICE_BEGIN 1
#define EVENT_SLICE_END   2
#define EVENT_INSTANT     3
#define EVENT_COUNTER     4

#define ANNOTATION_NAME_IID     1
#define ANNOTATION_BOOL         2
#define ANNOTATION_INT          4
#define ANNOTATION_DOUBLE       5
#define ANNOTATION_POINTER      7
#define ANNOTATION_DICT_ENTRIES 11
#define ANNOTATION_ARRAY_VALUES 12
#define ANNOTATION_STRING_IID   17

#define BUNDLE_CPU   1
#define BUNDLE_EVENT 2

#define FTRACE_TIMESTAMP    1
#define FTRACE_PID          2
#define FTRACE_SCHED_SWITCH 4

#define SWITCH_PREV_COMM  1
#define SWITCH_PREV_PID   2
#define SWITCH_PREV_PRIO  3
#define SWITCH_PREV_STATE 4
#define SWITCH_NEXT_COMM  5
#define SWITCH_NEXT_PID   6
#define SWITCH_NEXT_PRIO  7

#endif
