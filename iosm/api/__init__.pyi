from iosm.agent.approval.approval import (
    Approval as Approval,
    ApprovalBatch as ApprovalBatch,
    ApprovalChoice as ApprovalChoice,
    Decision as Decision,
)
from iosm.agent.base.errors import ConfigError as ConfigError, FileTooLarge as FileTooLarge, UserError as UserError
from iosm.agent.base.files import (
    read_json as read_json,
    read_text as read_text,
    update_json as update_json,
    write_atomic as write_atomic,
)
from iosm.agent.base.git import git_branch as git_branch
from iosm.agent.base.images import load_image as load_image
from iosm.agent.base.json_lines import json_lines as json_lines
from iosm.agent.base.messages import (
    AssistantMessage as AssistantMessage,
    BashMessage as BashMessage,
    Call as Call,
    Cost as Cost,
    CustomMessage as CustomMessage,
    Image as Image,
    Message as Message,
    Text as Text,
    Thinking as Thinking,
    ToolResultMessage as ToolResultMessage,
    Usage as Usage,
    UserMessage as UserMessage,
    text_of as text_of,
)
from iosm.agent.base.pacing import in_slices as in_slices
from iosm.agent.base.places import shorten as shorten
from iosm.agent.base.process import Completed as Completed, spawn as spawn
from iosm.agent.children.child import Child as Child
from iosm.agent.commands.slash import Command as Command
from iosm.agent.events import (
    AgentEnd as AgentEnd,
    AgentEvent as AgentEvent,
    AgentSettled as AgentSettled,
    AgentStart as AgentStart,
    AutoRetryEnd as AutoRetryEnd,
    AutoRetryStart as AutoRetryStart,
    BashExecutionUpdate as BashExecutionUpdate,
    BranchChanged as BranchChanged,
    CompactionEnd as CompactionEnd,
    CompactionResult as CompactionResult,
    CompactionStart as CompactionStart,
    DraftOffered as DraftOffered,
    EntryAppended as EntryAppended,
    ExtensionError as ExtensionError,
    MessageEnd as MessageEnd,
    MessageStart as MessageStart,
    MessageUpdate as MessageUpdate,
    ModelSelect as ModelSelect,
    Notice as Notice,
    QueueUpdate as QueueUpdate,
    QuitRequested as QuitRequested,
    ReplyWithdrawn as ReplyWithdrawn,
    SessionCompact as SessionCompact,
    SessionCompactFailed as SessionCompactFailed,
    SessionFork as SessionFork,
    SessionInfoChanged as SessionInfoChanged,
    SessionShutdown as SessionShutdown,
    SessionStart as SessionStart,
    SessionSwitch as SessionSwitch,
    SessionTree as SessionTree,
    StateChanged as StateChanged,
    SummarizationRetryAttemptStart as SummarizationRetryAttemptStart,
    SummarizationRetryFinished as SummarizationRetryFinished,
    SummarizationRetryScheduled as SummarizationRetryScheduled,
    ThinkingLevelChanged as ThinkingLevelChanged,
    ThinkingLevelSelect as ThinkingLevelSelect,
    ToolAdmitted as ToolAdmitted,
    ToolCallRefused as ToolCallRefused,
    ToolExecutionEnd as ToolExecutionEnd,
    ToolExecutionStart as ToolExecutionStart,
    ToolExecutionUpdate as ToolExecutionUpdate,
    TurnEnd as TurnEnd,
    TurnStart as TurnStart,
    TurnStopped as TurnStopped,
    UiPromptEnd as UiPromptEnd,
    UiPromptStart as UiPromptStart,
)
from iosm.agent.hooks import (
    AfterProviderResponse as AfterProviderResponse,
    BeforeAgentStart as BeforeAgentStart,
    BeforeProviderHeaders as BeforeProviderHeaders,
    BeforeProviderRequest as BeforeProviderRequest,
    Block as Block,
    Cancel as Cancel,
    ContextBuild as ContextBuild,
    Handled as Handled,
    Input as Input,
    ProviderStreamEvent as ProviderStreamEvent,
    ResourcesDiscover as ResourcesDiscover,
    RunChanges as RunChanges,
    SessionBeforeCompact as SessionBeforeCompact,
    SessionBeforeFork as SessionBeforeFork,
    SessionBeforeSwitch as SessionBeforeSwitch,
    SessionBeforeTree as SessionBeforeTree,
    Summary as Summary,
    ToolCall as ToolCall,
    ToolOutcome as ToolOutcome,
    UserBash as UserBash,
)
from iosm.agent.providers.accounts.browser import open_in_browser as open_in_browser
from iosm.agent.providers.accounts.exchange import OAuthError as OAuthError
from iosm.agent.providers.accounts.oauth import OAuthClient as OAuthClient, Pkce as Pkce
from iosm.agent.providers.apis import stream_api as stream_api
from iosm.agent.providers.model import (
    Model as Model,
    Price as Price,
    Request as Request,
    ThinkingLevel as ThinkingLevel,
)
from iosm.agent.providers.provider import (
    Credentials as Credentials,
    Endpoint as Endpoint,
    LoginPrompts as LoginPrompts,
    OAuth as OAuth,
    Provider as Provider,
)
from iosm.agent.providers.reply import Delta as Delta, ProviderError as ProviderError, Reply as Reply
from iosm.agent.providers.transport import post_events as post_events
from iosm.agent.providers.wires.anthropic import MessagesDecoder as MessagesDecoder, messages_body as messages_body
from iosm.agent.resources.front_matter import read_front_matter as read_front_matter, read_yaml as read_yaml
from iosm.agent.resources.library import ResourcePaths as ResourcePaths
from iosm.agent.run.summaries import as_text as as_text, as_whole_text as as_whole_text
from iosm.agent.run.window import ContextUsage as ContextUsage
from iosm.agent.session.entries import (
    CustomEntry as CustomEntry,
    CustomMessageEntry as CustomMessageEntry,
    Entry as Entry,
    MessageEntry as MessageEntry,
)
from iosm.agent.session.listing import SessionSummary as SessionSummary
from iosm.agent.session.spending import Spending as Spending
from iosm.agent.session.tree import Session as Session
from iosm.agent.shell.classify import classify as classify, classify_in as classify_in
from iosm.agent.shell.place import is_home_dotfile as is_home_dotfile
from iosm.agent.shell.verdict import Kind as Kind, Verdict as Verdict
from iosm.agent.terminal.foreground import Foreground as Foreground
from iosm.agent.terminal.terminal import Terminal as Terminal
from iosm.agent.tools.bash import ShellResult as ShellResult
from iosm.agent.tools.builtin import builtin_tools as builtin_tools
from iosm.agent.tools.documents.conversion import document_text as document_text
from iosm.agent.tools.edit import preview_change as preview_change
from iosm.agent.tools.locks import file_lock as file_lock
from iosm.agent.tools.machine import Machine as Machine, Search as Search
from iosm.agent.tools.paths import resolve_path as resolve_path
from iosm.agent.tools.tool import Level as Level, Tool as Tool, ToolContext as ToolContext, ToolResult as ToolResult
from iosm.agent.tools.truncate import cap_output as cap_output
from iosm.api.actions import CommandOutcome as CommandOutcome
from iosm.api.children import AgentScope as AgentScope, Children as Children
from iosm.api.client import DialogMissed as DialogMissed
from iosm.api.context import Context as Context
from iosm.api.extension import ExtensionAPI as ExtensionAPI
from iosm.api.ui import UI as UI
from iosm.engine import (
    Event as Event,
    Focus as Focus,
    Frame as Frame,
    Key as Key,
    Line as Line,
    Margin as Margin,
    Mouse as Mouse,
    Overlay as Overlay,
    OverlayOptions as OverlayOptions,
    Paste as Paste,
    Row as Row,
    Span as Span,
    Style as Style,
    Surface as Surface,
    Widget as Widget,
    line_width as line_width,
    text_width as text_width,
    truncate as truncate,
    wrap as wrap,
)
from iosm.front.channel import socket_address as socket_address
from iosm.widgets.answer_picker import AnswerPicker as AnswerPicker
from iosm.widgets.dialog import Pager as Pager
from iosm.widgets.diff import diff_spans as diff_spans
from iosm.widgets.editor.editor import Editor as Editor
from iosm.widgets.editor.modal import ModalEditor as ModalEditor
from iosm.widgets.field import TextField as TextField
from iosm.widgets.figures import compact_count as compact_count
from iosm.widgets.highlight import highlight as highlight, language_of as language_of, left_open as left_open
from iosm.widgets.keymap import Keymap as Keymap
from iosm.widgets.label import Label as Label
from iosm.widgets.markdown import render_markdown as render_markdown
from iosm.widgets.panel import Panel as Panel
from iosm.widgets.picker import Choice as Choice, Picker as Picker
from iosm.widgets.terminal.view import TerminalView as TerminalView
from iosm.widgets.theme import Theme as Theme
from iosm.widgets.transcript.children import render_children as render_children
from iosm.widgets.transcript.renderers import Renderable as Renderable, RenderState as RenderState
