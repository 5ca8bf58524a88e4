import pytest

from iosm.agent.base.messages import AssistantMessage, Call, Text, Thinking, ToolResultMessage, UserMessage
from iosm.agent.providers.model import Price, Request
from iosm.agent.providers.reply import ProviderError
from iosm.agent.providers.wires import anthropic, chat, gemini, responses
from support.model_server import chunk
from support.replies import body_of

STOP = chunk({}, "stop")


def fragment(arguments, name=None, **fields):
    return chunk({"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]})


def tokens(reply):
    return reply.usage.input, reply.usage.output, reply.usage.cache_read, reply.usage.cache_write


def next_body(wire, reply):
    message = reply.message()
    results = [ToolResultMessage(call.id, call.name, [Text("done")]) for call in message.calls]
    return body_of(wire, Request(reply.model, "", [UserMessage("hello"), message, *results]))


@pytest.mark.parametrize(
    "events",
    [
        pytest.param(
            [
                fragment("", "a", index=0, id="x"),
                fragment('{"n"', "a", index=1, id="y"),
                fragment('{"n":1}', index=0),
                fragment(":2}", index=1),
            ],
            id="interleaved",
        ),
        pytest.param(
            [fragment('{"n":1}', "a", index=0, id="x"), fragment('{"n":2}', "a", index=0, id="y")], id="index"
        ),
        pytest.param([fragment('{"n":1}', "a", index=0, id="x"), fragment('{"n":2}', "a", index=1, id="x")], id="id"),
        pytest.param([fragment('{"n":1}', "a"), fragment('{"n":2}', "a")], id="no ids or indexes"),
        pytest.param([fragment({"n": 1}, "a", index=0), fragment({"n": 2}, "a", index=1)], id="objects"),
        pytest.param(
            [fragment('{"n"', "a", id="x"), fragment(":1}", "a", id="y"), fragment('{"n":2}', "a", id="z")],
            id="fresh id for every fragment",
        ),
    ],
)
async def test_chat_calls_are_told_apart(play, events):
    message = (await play([*events, STOP])).message()
    assert [(call.name, call.arguments) for call in message.calls] == [("a", {"n": 1}), ("a", {"n": 2})]
    assert len({call.id for call in message.calls} - {""}) == 2
    assert message.stop_reason == "toolUse"


async def test_an_id_from_an_earlier_turn_is_not_used_again(play):
    history = [AssistantMessage([Call("x", "a", {})]), ToolResultMessage("x", "a", [])]
    reply = await play([fragment("{}", "a", id="x"), STOP], history=history)
    assert reply.message().calls[0].id not in ("", "x")


async def test_chat_arguments_cut_by_the_limit_are_marked(play):
    reply = await play([fragment('{"path": "a', "write", id="x"), chunk({}, "length")])
    assert (reply.stop_reason, reply.malformed_calls()) == ("length", {"x"})


async def test_chat_reasoning_is_read_once_and_replayed_in_its_field(server, play):
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    events = [chunk({"reasoning_content": "hm", "reasoning": "hm", "content": None}), chunk({"content": "ok"}), STOP]
    reply = await play([*events, {"choices": [], "usage": usage}], cost=Price(1e6, 2e6, 0.5e6))
    assert reply.message().content == [Thinking("hm", "reasoning_content"), Text("ok")]
    assert (tokens(reply), reply.usage.cost.total) == ((40, 7, 60, 0), 84)
    assert next_body(chat, reply)["messages"][1] == {"role": "assistant", "content": "ok", "reasoning_content": "hm"}
    assert server.visits[0]["headers"]["authorization"] == "Bearer sk-test-secret"


async def test_openrouter_reasoning_details_go_back_whole(play):
    piece = {"type": "reasoning.text", "index": 0}
    pieces = [piece | {"text": "a"}, piece | {"text": "b"}, piece | {"signature": "sig"}]
    events = [chunk({"reasoning": piece.get("text"), "reasoning_details": [piece]}) for piece in pieces]
    reply = await play([*events, fragment("{}", "a", id="x"), STOP])
    assert next_body(chat, reply)["messages"][1]["reasoning_details"] == [piece | {"text": "ab", "signature": "sig"}]


async def test_content_lists_and_usage_in_odd_places(play):
    content = [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, {"type": "text", "text": "ok"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "prompt_cache_hit_tokens": 4}
    reply = await play([chunk({"content": content}, x_groq={"usage": usage})], compat={"supportsFinishReason": False})
    assert (reply.message().content, reply.stop_reason) == ([Thinking("hm"), Text("ok")], "stop")
    assert tokens(reply) == (6, 2, 4, 0)


async def test_anthropic_blocks_go_back_as_they_came(server, play):
    def block(index, start, *deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}

    usage = {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 20, "output_tokens": 1}
    tool = {"type": "tool_use", "id": "toolu_1", "name": "a", "input": {}}
    events = [
        {"type": "message_start", "message": {"id": "msg_1", "usage": usage}},
        *block(0, {"type": "thinking", "thinking": ""}, {"thinking": "hm"}, {"signature": "s1"}),
        *block(1, {"type": "thinking", "thinking": ""}, {"signature": "s2"}),
        *block(2, {"type": "redacted_thinking", "data": "opaque"}),
        *block(3, {"type": "something_new"}, {"text": "ignored"}),
        *block(4, {"type": "text", "text": ""}, {"text": "ok"}),
        *block(5, tool, {"partial_json": '{"n"'}, {"partial_json": ":1}"}),
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"input_tokens": None, "output_tokens": 9},
        },
        {"type": "message_stop"},
    ]
    reply = await play(events, "anthropic-messages")
    assert (reply.stop_reason, tokens(reply)) == ("toolUse", (5, 9, 90, 20))
    assert next_body(anthropic, reply)["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "hm", "signature": "s1"},
        {"type": "thinking", "thinking": "", "signature": "s2"},
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "text", "text": "ok"},
        tool | {"input": {"n": 1}},
    ]
    assert (server.visits[0]["path"], server.visits[0]["headers"]["x-api-key"]) == ("/v1/messages", "sk-test-secret")


@pytest.mark.parametrize("indexed", [True, False])
async def test_responses_items_go_back_as_they_came(play, indexed):
    summary = [{"type": "summary_text", "text": "hm"}]
    content = [{"type": "output_text", "text": "ok", "annotations": []}]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "opaque"},
        {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": content,
            "phase": "commentary",
        },
        {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "a", "arguments": '{"n": 1}'},
    ]
    deltas = [("reasoning_summary_text", "hm"), ("output_text", "ok"), ("function_call_arguments", '{"n"')]
    events = []
    for index, (item, (name, delta)) in enumerate(zip(items, deltas, strict=True)):
        place = {"output_index": index} if indexed else {}
        events += [
            {"type": "response.output_item.added", "item": item, **place},
            {"type": f"response.{name}.delta", "delta": delta, **place},
            {"type": "response.output_item.done", "item": item, **place},
        ]
    usage = {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 70}}
    reply = await play([*events, {"type": "response.completed", "response": {"usage": usage}}], "openai-responses")
    assert (reply.stop_reason, tokens(reply)) == ("toolUse", (30, 9, 70, 0))
    assert reply.message().content[0].thinking == "hm"
    assert next_body(responses, reply)["input"][1:4] == items


async def test_gemini_signatures_return_on_their_own_parts(server, play):
    parts = [
        {"text": "ok", "thoughtSignature": "s1"},
        {"functionCall": {"name": "a", "args": {"n": 1}}, "thoughtSignature": "s2"},
        {"functionCall": {"name": "a", "args": {"n": 2}, "id": "given"}},
    ]
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 4, "thoughtsTokenCount": 5}
    events = [{"candidates": [{"content": {"parts": [part]}}]} for part in [{"text": "hm", "thought": True}, *parts]]
    last = {"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage}
    reply = await play([*events, last], "google-generative-ai")
    assert (reply.stop_reason, tokens(reply), reply.message().content[0]) == ("toolUse", (70, 9, 30, 0), Thinking("hm"))
    _, turn, results = next_body(gemini, reply)["contents"]
    assert turn["parts"] == parts
    assert [part["functionResponse"].get("id") for part in results["parts"]] == [None, "given"]
    assert server.visits[0]["path"] == "/v1/models/m:streamGenerateContent?alt=sse"
    assert server.visits[0]["headers"]["x-goog-api-key"] == "sk-test-secret"


def anthropic_stop(reason):
    return [{"type": "message_delta", "delta": {"stop_reason": reason}}, {"type": "message_stop"}]


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("anthropic-messages", anthropic_stop("max_tokens")),
        ("openai-responses", [{"type": "response.incomplete", "response": {}}]),
        ("google-generative-ai", [{"candidates": [{"finishReason": "MAX_TOKENS"}]}]),
    ],
)
async def test_the_output_limit_is_reported(play, api, events):
    assert (await play(events, api)).stop_reason == "length"


@pytest.mark.parametrize(
    ("api", "events", "kind"),
    [
        ("openai-completions", [chunk({}, "content_filter")], "fatal"),
        ("openai-completions", [chunk({}, "insufficient_system_resource")], "transient"),
        ("openai-completions", [{"x_groq": {"error": "over capacity"}}], "transient"),
        ("openai-completions", [{"error": {"code": 402, "message": "no credit"}}], "fatal"),
        ("openai-completions", [{"choices": "nonsense"}], "transient"),
        ("anthropic-messages", [{"type": "error", "error": {"type": "overloaded_error"}}], "transient"),
        ("anthropic-messages", anthropic_stop("refusal"), "fatal"),
        ("openai-responses", [{"type": "error", "code": "server_error", "message": "oops"}], "transient"),
        (
            "openai-responses",
            [{"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}}],
            "overflow",
        ),
        ("google-generative-ai", [{"promptFeedback": {"blockReason": "SAFETY"}}], "fatal"),
        ("google-generative-ai", [{"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}], "transient"),
    ],
)
async def test_failures_inside_a_stream_are_errors(play, api, events, kind):
    with pytest.raises(ProviderError) as caught:
        await play(events, api)
    assert caught.value.kind == kind
