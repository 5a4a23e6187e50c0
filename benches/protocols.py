"""A scripted reply as the event stream of each model API, and the tool results in a request of any of them."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]
Reply = list[Json]
"""The content blocks of one Messages reply. A block's `piece` is how many characters each of its deltas has."""


def deltas(block: Json) -> list[str]:
    whole: str = block["text"] if block["type"] == "text" else json.dumps(block["input"])
    piece = block.get("piece") or len(whole) or 1
    return [whole[start : start + piece] for start in range(0, len(whole), piece)]


def call_id(index: int) -> str:
    return f"call_{time.time_ns()}_{index}"


def has_calls(reply: Reply) -> bool:
    return any(block["type"] == "tool_use" for block in reply)


def named(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def messages(reply: Reply, tokens: int) -> Iterator[str]:
    yield named("message_start", message={"role": "assistant", "usage": {"input_tokens": tokens, "output_tokens": 0}})
    for index, block in enumerate(reply):
        start: Json = {"type": "text", "text": ""}
        kind, field = "text_delta", "text"
        if block["type"] == "tool_use":
            start = {"type": "tool_use", "id": call_id(index), "name": block["name"], "input": {}}
            kind, field = "input_json_delta", "partial_json"
        yield named("content_block_start", index=index, content_block=start)
        for delta in deltas(block):
            yield named("content_block_delta", index=index, delta={"type": kind, field: delta})
        yield named("content_block_stop", index=index)
    stop = "tool_use" if has_calls(reply) else "end_turn"
    yield named("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": 5})
    yield named("message_stop")


def chat(reply: Reply, tokens: int) -> Iterator[str]:
    def chunk(delta: Json, finish: str | None = None, **more: object) -> str:
        return f"data: {json.dumps({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}], **more})}\n\n"

    for index, block in enumerate(reply):
        if block["type"] == "text":
            yield from (chunk({"content": delta}) for delta in deltas(block))
            continue
        start = {"index": index, "id": call_id(index), "type": "function", "function": {"name": block["name"]}}
        yield chunk({"tool_calls": [start]})
        for delta in deltas(block):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": delta}}]})
    usage = {"prompt_tokens": tokens, "completion_tokens": 5}
    yield chunk({}, "tool_calls" if has_calls(reply) else "stop", usage=usage)
    yield "data: [DONE]\n\n"


def responses(reply: Reply, tokens: int) -> Iterator[str]:
    output = []
    for index, block in enumerate(reply):
        pieces = deltas(block)
        item: Json = {"type": "message", "id": f"item_{index}", "role": "assistant", "content": []}
        kind, done = "output_text", item | {"content": [{"type": "output_text", "text": "".join(pieces)}]}
        if block["type"] == "tool_use":
            item = {"type": "function_call", "id": item["id"], "call_id": call_id(index), "name": block["name"]}
            kind, done = "function_call_arguments", item | {"arguments": "".join(pieces)}
        yield named("response.output_item.added", output_index=index, item=item)
        for delta in pieces:
            yield named(f"response.{kind}.delta", item_id=item["id"], output_index=index, content_index=0, delta=delta)
        yield named("response.output_item.done", output_index=index, item=done)
        output.append(done)
    usage = {"input_tokens": tokens, "output_tokens": 5}
    yield named("response.completed", response={"status": "completed", "output": output, "usage": usage})


STREAMS: dict[str, Callable[[Reply, int], Iterator[str]]] = {
    "messages": messages,
    "completions": chat,
    "responses": responses,
}
"""By the last part of the request's path."""


def tool_results(request: Json) -> Iterator[object]:
    for item in request.get("messages") or request["input"]:
        if item.get("role") == "tool":
            yield item["content"]
        elif item.get("type") == "function_call_output":
            yield item["output"]
        elif isinstance(item.get("content"), list):
            yield from (block["content"] for block in item["content"] if block["type"] == "tool_result")
