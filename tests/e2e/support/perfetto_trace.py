"""Decodes a trace with Perfetto's own bindings, and checks what must hold of every trace."""

from collections import defaultdict
from dataclasses import dataclass, field

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

TABLES = (
    "event_categories",
    "event_names",
    "debug_annotation_names",
    "debug_annotation_string_values",
)


@dataclass
class Slice:
    """A slice, or an instant, which has no end."""

    name: str
    category: str
    track: int
    start: int
    args: dict = field(repr=False)
    depth: int = 0
    end: int | None = None


class Timeline:
    def __init__(self, data):
        self.tracks, self.slices, self.instants, self.switches, self.clocks = {}, [], [], [], []
        self.counters = defaultdict(list)
        self.resets = 0
        self._flows = defaultdict(dict)
        self._strings = None
        self._open = defaultdict(list)
        self._reached = defaultdict(int)

        trace = Trace.FromString(data)
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size, "a field that Perfetto does not know"
        for packet in trace.packet:
            self._read_strings(packet)
            self._read(packet)
        assert not any(self._open.values()), "a slice was left open"

    def _read_strings(self, packet):
        if packet.sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED:
            self._strings = {table: {} for table in TABLES}
            self.resets += 1
        for table in TABLES:
            for entry in getattr(packet.interned_data, table):
                assert entry.iid not in self._strings[table]
                text = entry.str.decode() if table == TABLES[-1] else entry.name
                assert isinstance(text, str), "not UTF-8"
                self._strings[table][entry.iid] = text

    def _read(self, packet):
        kind = packet.WhichOneof("data")
        if kind == "track_descriptor":
            track = packet.track_descriptor
            assert track.uuid not in self.tracks
            assert not track.parent_uuid or track.parent_uuid in self.tracks
            self.tracks[track.uuid] = track
        elif kind == "ftrace_events":
            bundle = packet.ftrace_events
            self.switches += [(bundle.cpu, e.timestamp, e.sched_switch) for e in bundle.event]
        elif kind == "clock_snapshot":
            self.clocks.append({c.clock_id: c.timestamp for c in packet.clock_snapshot.clocks})
        else:
            assert kind == "track_event"
            self._read_event(packet.track_event, packet.timestamp)

    def _read_event(self, event, time):
        track = self.tracks[event.track_uuid]
        stack = self._open[track.uuid]
        args = self._map(event.debug_annotations)
        if event.type != TrackEvent.TYPE_INSTANT:
            assert time >= self._reached[track.uuid], "time runs backwards on a track"
            self._reached[track.uuid] = time
        if event.type == TrackEvent.TYPE_COUNTER:
            assert track.HasField("counter")
            value = getattr(event, event.WhichOneof("counter_value_field"))
            self.counters[track.name].append((time, value))
        elif event.type == TrackEvent.TYPE_SLICE_END:
            ended = stack.pop()
            ended.end = time
            ended.args |= args
            self._read_flows(event, ended, time)
        else:
            name = self._strings["event_names"][event.name_iid]
            category = self._strings["event_categories"][event.category_iids[0]]
            item = Slice(name, category, track.uuid, time, args, len(stack))
            if event.type == TrackEvent.TYPE_INSTANT:
                self.instants.append(item)
            else:
                assert category != "exec" or not stack, "programs overlap on a track"
                self.slices.append(item)
                stack.append(item)
            self._read_flows(event, item, time)

    def _read_flows(self, event, item, time):
        for end, ids in (("tail", event.flow_ids), ("head", event.terminating_flow_ids)):
            for flow in ids:
                assert end not in self._flows[flow]
                self._flows[flow][end] = (time, item.name)

    def arrows(self):
        """The names of the two slices of each flow."""
        assert all(flow["tail"][0] < flow["head"][0] for flow in self._flows.values())
        return sorted((flow["tail"][1], flow["head"][1]) for flow in self._flows.values())

    def _map(self, annotations):
        names = self._strings["debug_annotation_names"]
        return {names[a.name_iid]: self._value(a) for a in annotations}

    def _value(self, annotation):
        if annotation.dict_entries:
            return self._map(annotation.dict_entries)
        if annotation.array_values:
            return [self._value(item) for item in annotation.array_values]
        kind = annotation.WhichOneof("value")
        if kind == "string_value_iid":
            return self._strings["debug_annotation_string_values"][annotation.string_value_iid]
        return getattr(annotation, kind)

    def named(self, name):
        """The one slice or instant of that name."""
        (found,) = [item for item in self.slices + self.instants if item.name == name]
        return found

    def lane(self, item):
        """The names of its track and of those above it, without the outermost."""
        names, track = [], self.tracks[item.track]
        while track.parent_uuid:
            names.append(track.name)
            track = self.tracks[track.parent_uuid]
        return "/".join(reversed(names))

    def running(self):
        return self.counters["Running programs"]
