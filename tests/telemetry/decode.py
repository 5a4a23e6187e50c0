"""Prints the spans of an OTLP request as JSON, as OpenTelemetry's own definitions read it."""

import json
import sys

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status


def values(attributes):
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in attributes}


body = sys.stdin.buffer.read()
request = ExportTraceServiceRequest.FromString(body)
request.DiscardUnknownFields()
assert request.ByteSize() == len(body), "the request has fields that OTLP does not define"
spans = [
    {
        "name": span.name,
        "trace": span.trace_id.hex(),
        "id": span.span_id.hex(),
        "parent": span.parent_span_id.hex(),
        "kind": Span.SpanKind.Name(span.kind),
        "status": Status.StatusCode.Name(span.status.code),
        "start": span.start_time_unix_nano,
        "end": span.end_time_unix_nano,
        **values(group.resource.attributes),
        **values(span.attributes),
    }
    for group in request.resource_spans
    for scope in group.scope_spans
    for span in scope.spans
]
json.dump(spans, sys.stdout)
