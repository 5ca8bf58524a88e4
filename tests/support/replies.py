"""The shortest stream that says hello, in each of the four APIs."""

from iosm.agent.base.pacing import at_once
from support.model_server import Scripted, sse

_ITEM = {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "Hello"}]}
HELLO = {
    "anthropic-messages": [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "Hel"}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "lo"}},
        {"type": "message_stop"},
    ],
    "openai-responses": [
        {"type": "response.output_item.added", "item": _ITEM},
        {"type": "response.output_text.delta", "delta": "Hello"},
        {"type": "response.completed", "response": {}},
    ],
    "openai-completions": [{"choices": [{"delta": {"content": "Hello"}, "finish_reason": "stop"}]}],
    "google-generative-ai": [{"candidates": [{"content": {"parts": [{"text": "Hello"}]}, "finishReason": "STOP"}]}],
}


def hello(api):
    return Scripted(raw=[sse(event) for event in HELLO[api]])


def body_of(wire, request):
    """What a wire's module would send for the request."""
    return at_once(wire.building_body(request))
