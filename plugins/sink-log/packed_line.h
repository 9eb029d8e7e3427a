#include "trace_line.h"

#define packed_line_add trace_line_add_packed
