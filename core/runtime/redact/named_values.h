/* Finds the secrets that follow a name in a text. Each returns where the search can go on. */
#ifndef TW_NAMED_VALUES_H
#define TW_NAMED_VALUES_H

#include "runtime/redact/finder.h"

enum text_kind {
    TEXT_PROSE,    /* output, a path or the content of a file */
    TEXT_VARIABLE, /* its value */
    TEXT_ARGUMENT, /* one word of a command line, blanks and all */
    TEXT_SCRIPT,
};

struct text {
    struct slice all;
    enum text_kind kind;
};

/* NAME=x, make's NAME:=x and NAME+=x, CMake's NAME:STRING=x, name = "x" and "name" => "x". */
const char *scan_assignment(struct finder *finder, struct text text, const char *equals);

/* The header "Name: x", and the "name": "x" of JSON and YAML. */
const char *scan_label(struct finder *finder, struct text text, const char *colon);

/* <password>x</password> */
const char *scan_element(struct finder *finder, struct text text, const char *bracket);

#endif
