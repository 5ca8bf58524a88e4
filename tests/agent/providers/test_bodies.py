import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import msgspec
import pytest
from hypothesis import given, strategies as st
from typing_extensions import get_type_hints, is_typeddict

from iosm.agent.base.messages import AssistantMessage, Call, Image, Text, Thinking, ToolResultMessage, UserMessage
from iosm.agent.providers.model import THINKING_LEVELS, Model, Request, ToolSpec
from iosm.agent.providers.replay import IMAGE_NOTE, fit_history
from iosm.agent.providers.table import table_of
from iosm.agent.providers.wires import anthropic, chat, gemini, responses
from support.model_server import pairing_fault
from support.replies import body_of

WIRES = {
    "openai-completions": chat,
    "openai-responses": responses,
    "anthropic-messages": anthropic,
    "google-generative-ai": gemini,
}
PICTURE = Image("aGVsbG8=", "image/png")
TOOL = ToolSpec("read", "Read a file", {"type": "object", "properties": {"path": {"type": "string"}}})
AWKWARD_IDS = ["call_a|fc_1", "call_a|fc_2", "x" * 90]


def named(model_id, api, **fields):
    rows = table_of("anthropic") | table_of("openai") | table_of("google") | table_of("mistral") | table_of("groq")
    return msgspec.convert(rows[model_id] | {"api": api, "provider": "p", **fields}, Model)


def conversation(model, signature=None, level="high"):
    """A turn by another model, then one by this model."""
    foreign = [Thinking("foreign thought", "FOREIGN"), Text("looking", "FOREIGN"), Text(" ")]
    foreign += [Call(call_id, "read", {"path": "a"}, "FOREIGN") for call_id in AWKWARD_IDS]
    own = [Thinking("hm", signature), Text("seen", '{"id": "msg_1"}' if "responses" in model.api else None)]
    messages = [
        UserMessage([Text("look"), PICTURE]),
        AssistantMessage(foreign, api=model.api, provider="p", model="other"),
        ToolResultMessage(AWKWARD_IDS[0], "read", [PICTURE]),
        ToolResultMessage(AWKWARD_IDS[1], "read", []),
        ToolResultMessage(AWKWARD_IDS[2], "read", [Text("no")], is_error=True),
        UserMessage("go on"),
        AssistantMessage(own, api=model.api, provider="p", model=model.id),
        UserMessage("thanks"),
    ]
    return Request(model, "Be brief.", messages, (TOOL,), level, cache_key="session")


def conforms(value, hint):
    """Stricter than the SDKs themselves, which pass unknown keys through."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (Any, object):
        return True
    if origin in (Required, NotRequired, Annotated):
        return conforms(value, arguments[0])
    if origin in (Union, UnionType):
        return any(conforms(value, choice) for choice in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(hint):
        fields = get_type_hints(hint, include_extras=True)
        required = {name for name, field in fields.items() if get_origin(field) is Required}
        keys_fit = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return keys_fit and all(conforms(item, fields[name]) for name, item in value.items())
    if origin in (list, Iterable) or getattr(origin, "__name__", "").startswith("Sequence"):
        return isinstance(value, list) and all(conforms(item, arguments[0]) for item in value)
    return isinstance(value, origin or hint)


def assert_fits_sdk(wire, model, signature, hint):
    for level, retention in product(THINKING_LEVELS, ("short", "long", "none")):
        keeping = msgspec.structs.replace(model, compat=model.compat | {"cacheRetention": retention})
        assert conforms(body_of(wire, conversation(keeping, signature, level)), hint), (level, retention)
    assert not conforms(body_of(wire, conversation(model)) | {"tools": [{"nam": "read"}]}, hint)


def test_openai_bodies_fit_the_sdk_types():
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
    from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

    model = named("gpt-5.5", "openai-completions", baseUrl="https://api.openai.com/v1")
    assert_fits_sdk(chat, model, None, CompletionCreateParamsStreaming)
    signature = json.dumps({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque"})
    for model_id in ("gpt-5.5", "gpt-6.2-sol"):
        assert_fits_sdk(responses, named(model_id, "openai-responses"), signature, ResponseCreateParamsStreaming)


def test_groq_bodies_fit_the_sdk_types():
    from groq.types.chat.completion_create_params import CompletionCreateParams

    model = named("openai/gpt-oss-120b", "openai-completions", baseUrl="https://api.groq.com/openai/v1")
    for level in THINKING_LEVELS:
        body = body_of(chat, conversation(model, "reasoning", level))
        del body["stream_options"]  # not in the SDK's types, though pi sends it too
        assert conforms(body, CompletionCreateParams), level


def test_mistral_bodies_fit_the_sdk_types():
    from mistralai.client.models import ChatCompletionStreamRequest

    model = named("mistral-large-4", "openai-completions", baseUrl="https://api.mistral.ai/v1")
    for level in THINKING_LEVELS:
        body = body_of(chat, conversation(model, None, level))
        kept = ChatCompletionStreamRequest.model_validate(body).model_dump(by_alias=True)
        assert body.keys() <= kept.keys()
        assert kept["messages"][-2]["content"][0]["thinking"] == [{"type": "text", "text": "hm"}]


@pytest.mark.parametrize("model_id", ["claude-haiku-4-5", "claude-opus-5"])
def test_anthropic_bodies_fit_the_sdk_types(model_id):
    from anthropic.types.message_create_params import MessageCreateParamsStreaming

    model = named(model_id, "anthropic-messages", baseUrl="https://api.anthropic.com")
    assert_fits_sdk(anthropic, model, "sig", MessageCreateParamsStreaming)


@pytest.mark.filterwarnings("error:.*is not a valid")
@pytest.mark.parametrize("model_id", ["gemini-2.5-flash", "gemini-3.1-pro-preview"])
def test_gemini_bodies_fit_the_sdk_types(model_id):
    from google.genai import types

    kinds = {"contents": types.Content, "tools": types.Tool}
    for level in THINKING_LEVELS:
        body = body_of(gemini, conversation(named(model_id, "google-generative-ai"), "c2ln", level))
        assert types.GenerationConfig.model_validate(body.pop("generationConfig")).thinking_config
        assert types.Content.model_validate(body.pop("systemInstruction")).parts[0].text == "Be brief."
        assert all(kinds[name].model_validate_json(json.dumps(item)) for name, items in body.items() for item in items)


@pytest.mark.parametrize("api", WIRES)
def test_another_models_signatures_and_ids_stay_behind(api):
    request = conversation(named("gpt-5", api))
    before = msgspec.json.encode(request.messages)
    sent = json.dumps(body_of(WIRES[api], request))
    assert not [text for text in ["FOREIGN", "foreign thought", *AWKWARD_IDS] if text in sent]
    assert sent.count(PICTURE.data) == 2
    assert msgspec.json.encode(request.messages) == before


@pytest.mark.parametrize("api", WIRES)
def test_a_text_only_model_gets_a_note_for_each_image(api):
    sent = json.dumps(body_of(WIRES[api], conversation(Model("m", "p", api))))
    assert (sent.count(PICTURE.data), sent.count(IMAGE_NOTE.text)) == (0, 2)


@given(
    st.lists(st.lists(st.sampled_from([*AWKWARD_IDS, "", "abcdefghi"]) | st.text(), min_size=1), min_size=1),
    st.sampled_from(["[A-Za-z0-9]{9}", "[A-Za-z0-9_-]{1,40}"]),
)
def test_ids_become_valid_unique_paired_and_stable(turns, rule):
    def fitted_ids(turns):
        messages = []
        for ids in turns:
            messages += [
                AssistantMessage([Call(i, "a", {}) for i in ids]),
                *(ToolResultMessage(i, "a", []) for i in ids),
            ]
        fitted = list(fit_history(Request(Model("m"), "", messages), rule))
        calls = [call.id for message in fitted if isinstance(message, AssistantMessage) for call in message.calls]
        assert calls == [message.tool_call_id for message in fitted if isinstance(message, ToolResultMessage)]
        return calls

    ids, earlier = fitted_ids(turns), fitted_ids(turns[:-1])
    assert len(set(ids)) == sum(map(len, turns))
    assert all(re.fullmatch(rule, call_id) for call_id in ids)
    assert ids[: len(earlier)] == earlier


def test_mistral_gets_its_own_dialect():
    body = body_of(
        chat, conversation(named("mistral-medium-latest", "openai-completions", baseUrl="https://api.mistral.ai/v1"))
    )
    roles = [message["role"] for message in body["messages"]]
    assert roles[2:8] == ["assistant", "tool", "tool", "tool", "assistant", "user"]
    assert {len(call["id"]) for call in body["messages"][2]["tool_calls"]} == {9}
    assert "stream_options" not in body and pairing_fault(body["messages"]) is None


@pytest.mark.parametrize(
    ("url", "replayed"), [("https://api.deepseek.com", ["", "hm"]), ("https://api.groq.com/openai/v1", [None, None])]
)
def test_reasoning_is_replayed_as_the_server_demands(url, replayed):
    body = body_of(chat, conversation(Model("m", "p", base_url=url, reasoning=True), "reasoning_content"))
    assert [turn.get("reasoning_content") for turn in body["messages"] if turn["role"] == "assistant"] == replayed


@pytest.mark.parametrize(
    ("compat", "level", "expected"),
    [
        ({}, "max", {"reasoning_effort": "high"}),
        ({}, "off", {}),
        ({"supportsReasoningEffort": False, "thinkingTokenBudgetField": "budget"}, "low", {"budget": 2048}),
        ({"thinkingFormat": "openrouter"}, "off", {"reasoning": {"effort": "none"}}),
        ({"thinkingFormat": "deepseek"}, "off", {"thinking": {"type": "disabled"}}),
        ({"thinkingFormat": "qwen"}, "low", {"enable_thinking": True}),
        ({"thinkingFormat": "qwen-chat-template"}, "off", {"chat_template_kwargs": {"enable_thinking": False}}),
        (
            {"thinkingFormat": "chat-template", "chatTemplateKwargs": {"think": {"$var": "thinking.enabled"}}},
            "low",
            {"chat_template_kwargs": {"think": True}},
        ),
    ],
)
def test_thinking_formats(compat, level, expected):
    body = body_of(chat, Request(Model("m", reasoning=True, compat=compat), "", [], thinking=level))
    assert body == body_of(chat, Request(Model("m"), "", [])) | expected


def test_anthropic_thinks_within_the_output_limit_and_marks_the_cache():
    request = conversation(named("claude-opus-4-5-20251101", "anthropic-messages"))
    assert body_of(anthropic, replace(request, max_tokens=4096))["thinking"]["budget_tokens"] == 3072
    body = body_of(anthropic, replace(request, max_tokens=500))
    assert body["thinking"] == {"type": "disabled"}
    assert [block["type"] for block in body["messages"][2]["content"]] == ["tool_result"] * 3 + ["text"]
    assert json.dumps(body).count("cache_control") == 3 and "cache_control" in body["messages"][-1]["content"][-1]
    adaptive = body_of(anthropic, conversation(named("claude-opus-4-6", "anthropic-messages")))
    assert (adaptive["thinking"]["type"], adaptive["output_config"]) == ("adaptive", {"effort": "high"})


def test_gemini_is_told_that_foreign_calls_are_unsigned():
    turn = body_of(gemini, conversation(named("gemini-3.5-flash", "google-generative-ai")))["contents"][1]
    assert [part.get("thoughtSignature") for part in turn["parts"]] == [None, gemini.UNSIGNED, None, None]
