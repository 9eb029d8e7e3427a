/* The field numbers of opentelemetry-proto, version 1, that this sink writes or reads. */
#ifndef OTLP_SCHEMA_H
#define OTLP_SCHEMA_H

/* A request for spans and one for log records have the same outer layers. */
enum { REQUEST_GROUP = 1 };
enum { GROUP_RESOURCE = 1, GROUP_SCOPED = 2 };
enum { RESOURCE_ATTRIBUTE = 1 };
enum { SCOPED_SCOPE = 1, SCOPED_RECORD = 2 };
enum { SCOPE_NAME = 1, SCOPE_VERSION = 2 };

enum { PAIR_KEY = 1, PAIR_VALUE = 2 };
enum { ANY_STRING = 1, ANY_BOOL, ANY_INT, ANY_DOUBLE, ANY_LIST, ANY_MAP };
enum { LIST_ITEM = 1 }; /* of a list or a map */

enum {
    SPAN_TRACE_ID = 1,
    SPAN_ID = 2,
    SPAN_TRACE_STATE = 3,
    SPAN_PARENT_ID = 4,
    SPAN_NAME = 5,
    SPAN_KIND = 6,
    SPAN_START = 7,
    SPAN_END = 8,
    SPAN_ATTRIBUTE = 9,
    SPAN_EVENT = 11,
    SPAN_DROPPED_EVENTS = 12,
    SPAN_STATUS = 15,
};
enum { KIND_INTERNAL = 1 };
enum { EVENT_TIME = 1, EVENT_NAME = 2, EVENT_ATTRIBUTE = 3 };
enum { STATUS_MESSAGE = 2, STATUS_CODE = 3 };
enum { CODE_ERROR = 2 };

enum {
    LOG_TIME = 1,
    LOG_SEVERITY = 2,
    LOG_SEVERITY_TEXT = 3,
    LOG_BODY = 5,
    LOG_ATTRIBUTE = 6,
    LOG_TRACE_ID = 9,
    LOG_SPAN_ID = 10,
    LOG_OBSERVED_TIME = 11,
    LOG_EVENT_NAME = 12,
};
enum { SEVERITY_INFO = 9, SEVERITY_WARN = 13, SEVERITY_ERROR = 17 };

enum { REPLY_PARTIAL_SUCCESS = 1 };
enum { PARTIAL_REJECTED = 1, PARTIAL_MESSAGE = 2 };
enum { FAILURE_MESSAGE = 2 }; /* in the google.rpc.Status of a refusal */

#endif
