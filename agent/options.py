"""How an agent is started: the command line's flags, as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from iosm.agent.providers.model import ThinkingLevel
from iosm.agent.resources.library import ResourcePaths

KEY_VARIABLE = "IOSM_CHILD_API_KEY"  # hands `--api-key` to a child agent, as anyone can read a command line


@dataclass(frozen=True, kw_only=True)
class Options:
    cwd: Path | None = None
    agent_dir: Path | None = None
    provider: str | None = None
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    thinking: ThinkingLevel | None = None
    models: Sequence[str] = ()
    session: str | None = None  # a path or an id
    fork: str | None = None
    continue_latest: bool = False
    session_dir: Path | None = None
    no_session: bool = False
    name: str | None = None
    tools: Sequence[str] | None = None
    exclude_tools: Sequence[str] = ()
    extensions: Sequence[str] = ()
    no_extensions: bool = False
    resources: ResourcePaths = field(default_factory=ResourcePaths)
    no_skills: bool = False
    no_context_files: bool = False
    system_prompt: str | None = None
    append_system_prompt: Sequence[str] = ()
    approve: bool = False
    offline: bool = False
    flags: Mapping[str, str | bool] = field(default_factory=dict)  # those that extensions add
