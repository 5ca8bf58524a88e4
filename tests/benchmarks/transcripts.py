"""Replies and saved sessions for the benchmarks."""

import json

END = "Ж"  # the last character of a reply or a session, and found nowhere else
STAMP = "2026-01-01T10:00:00.000Z"
SECTION = """## Section {0}

Some **bold** text, `inline code`, 日本語, emoji 🎮 and a paragraph long enough that it has to wrap on an ordinary \
terminal window.

```python
def f{0}(x):
    return [n * {0} for n in range(x)]
```

| a | b |
|---|---|
| {0} | two |

- item one
- item two

"""
COST = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "total"), 0)
USAGE = {"input": 900, "output": 9, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 909, "cost": COST}
ASSISTANT = {"role": "assistant", "api": "openai-completions", "provider": "mock", "model": "mock-1", "usage": USAGE}


def markdown(sections):
    """About 250 characters a section."""
    return "".join(map(SECTION.format, range(sections))) + END


def exchange(number, ending):
    call = {"type": "toolCall", "id": f"c{number}", "name": "bash", "arguments": {"command": f"ls dir{number}"}}
    listing = [{"type": "text", "text": "".join(f"src/module_{number}/file_{file}.py\n" for file in range(30))}]
    return [
        {"role": "user", "content": f"question {number}"},
        {**ASSISTANT, "content": [call], "stopReason": "toolUse"},
        {"role": "toolResult", "toolCallId": call["id"], "toolName": "bash", "content": listing, "isError": False},
        {**ASSISTANT, "content": [{"type": "text", "text": SECTION.format(number) + ending}], "stopReason": "stop"},
    ]


def write_session(path, project, entries):
    """In the format that both iosm and pi read."""
    exchanges = entries // 4
    messages = [each for number in range(exchanges) for each in exchange(number, END * (number == exchanges - 1))]
    lines = [{"type": "session", "version": 3, "id": "long", "timestamp": STAMP, "cwd": str(project)}]
    for number, message in enumerate(messages):
        link = {"id": f"{number:08x}", "parentId": f"{number - 1:08x}" if number else None}
        lines.append({"type": "message", **link, "timestamp": STAMP, "message": {**message, "timestamp": number}})
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
