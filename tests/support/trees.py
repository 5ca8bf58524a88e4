"""Folders of files, written in one line."""

import json


def write_tree(root, files):
    """Each value is bytes, text, or something to save as JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return root


def skill_text(name, description="Does a thing", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nSteps of {name}.\n"
