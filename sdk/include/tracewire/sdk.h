/*
 * The plugin interface and every helper of the SDK. Build with
 * `pkg-config --cflags --libs tracewire-sdk`.
 *
 * The SDK is a static library, so a plugin carries its own copy and keeps working when a later
 * release changes these structs. Unless its comment says otherwise, a function that returns int
 * gives 0 or a negative errno, and one that returns a pointer gives NULL on failure.
 */
#ifndef TRACEWIRE_SDK_H
#define TRACEWIRE_SDK_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/base64.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/duration.h>
#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/histogram.h>
#include <tracewire/sdk/base/idmap.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/sdk/base/scan.h>
#include <tracewire/sdk/base/source_clock.h>
#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/collected.h>
#include <tracewire/sdk/exec/env_diff.h>
#include <tracewire/sdk/exec/exec_env.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/exec/exec_store.h>
#include <tracewire/sdk/exec/exec_tree.h>
#include <tracewire/sdk/exec/fd_diff.h>
#include <tracewire/sdk/exec/redirect.h>
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/exec/self_time.h>
#include <tracewire/sdk/exec/tools.h>
#include <tracewire/sdk/graph/accesses.h>
#include <tracewire/sdk/graph/file_kind.h>
#include <tracewire/sdk/graph/places.h>
#include <tracewire/sdk/kernel/calls.h>
#include <tracewire/sdk/kernel/trace_event.h>
#include <tracewire/sdk/kernel/trace_pack.h>
#include <tracewire/sdk/report/file_report.h>
#include <tracewire/sdk/report/report.h>
#include <tracewire/sdk/source.h>
#include <tracewire/sdk/text/copy.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/event.h>
#include <tracewire/sdk/text/json_writer.h>
#include <tracewire/sdk/text/line_reader.h>
#include <tracewire/sdk/text/path.h>
#include <tracewire/sdk/text/protobuf.h>
#include <tracewire/sdk/text/record.h>
#include <tracewire/sdk/text/text.h>

#endif
