"""The shipped facts: that they are whole, that they are used, and that requests keep to them."""

import json
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from iosm.agent.base.errors import UserError
from iosm.agent.base.messages import UserMessage
from iosm.agent.providers import fitting
from iosm.agent.providers.apis import WIRES
from iosm.agent.providers.builtin import BUILTIN
from iosm.agent.providers.model import THINKING_LEVELS, Model, Request, ToolSpec
from iosm.agent.providers.provider import Provider
from iosm.agent.providers.table import FOLDER, table_of
from support.replies import body_of

TOOL = ToolSpec("read", "Read a file", {"type": "object", "properties": {}})
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
EFFORT_FIELDS = ("reasoning_effort", "effort", "thinkingLevel")
BUDGET_FIELDS = ("budget_tokens", "thinkingBudget", "thinking_budget")
SWITCHED_OFF = [("type", "disabled"), ("enabled", False), ("enable_thinking", False), ("thinkingBudget", 0)]


@pytest.fixture
def with_keys(make_catalog, monkeypatch):
    def make(*variables, **options):
        for name in variables:
            monkeypatch.setenv(name, "a-key")
        return make_catalog(offline=True, **options)

    return make


def settings_in(body):
    """Every name and value in a body, at any depth, apart from the conversation and the tools."""
    for name, value in body.items():
        if isinstance(value, dict):
            yield from settings_in(value)
        elif not isinstance(value, list):
            yield name, value


def check_request(request):
    model = request.model
    wire = import_module(f"iosm.agent.providers.wires.{WIRES[model.api]}")
    sent = list(settings_in(body_of(wire, fitting.fit(request, fitting.ServerDemands()))))
    where = f"{model.reference} at {request.thinking}: {sent}"

    [limit] = [value for name, value in sent if name in LIMIT_FIELDS]
    assert 0 < limit <= model.max_tokens and limit < model.context_window, where
    assert all(value < limit for name, value in sent if name in BUDGET_FIELDS), where

    words = {str(model.thinking_level_map.get(level, level)).lower() for level in model.thinking_levels}
    if "off" in words:
        words.add("none")
    efforts = {value.lower() for name, value in sent if name in EFFORT_FIELDS}
    assert efforts <= words and (model.reasoning or not efforts), where
    if "off" not in model.thinking_levels or not model.reasoning:
        assert not [pair for pair in sent if pair in SWITCHED_OFF], where


@pytest.mark.parametrize("provider", BUILTIN)
async def test_requests_keep_to_every_models_levels_and_limits(make_catalog, provider):
    catalog = make_catalog(offline=True)
    catalog.use_key(provider, "a-key")
    models = catalog.available()
    assert [model.id for model in models] == list(table_of(provider))
    assert catalog.default().id == BUILTIN[provider].default_model
    for model in models:
        plain = Request(model, "Be brief.", [UserMessage("hello")], (TOOL,))
        for level in THINKING_LEVELS:
            check_request(replace(plain, thinking=level))
        summary_limit = min(model.max_tokens, model.context_window // 5, 8192)
        check_request(Request(model, "Summarise.", [UserMessage("a conversation")], max_tokens=summary_limit))


def test_every_table_has_a_provider():
    assert {path.stem for path in FOLDER.glob("*.json")} == set(BUILTIN)


def test_the_manual_lists_each_providers_variables_and_default():
    manual = (Path(__file__).parents[3] / "docs/models.md").read_text()
    for vendor in BUILTIN.values():
        variables = ", else ".join(f"`{name}`" for name in vendor.variables)
        if vendor.base_url:
            assert f"| `{vendor.id}` | {variables} | `{vendor.default_model}` |" in manual


async def test_only_the_table_in_use_is_read(with_keys):
    table_of.cache_clear()
    catalog = with_keys("OPENAI_API_KEY", "OPENROUTER_API_KEY")
    assert table_of.cache_info().currsize == 0
    model = catalog.default()
    assert catalog.resolve("openai/gpt-6.2-sol")[0] == model
    assert table_of.cache_info().currsize == 1
    assert (model.context_window, model.cost.input, model.thinking_levels[0]) == (272_000, 2, "low")


@pytest.mark.parametrize(
    ("pattern", "reference"),
    [
        ("anthropic/opus", "anthropic/claude-opus-5-5"),
        ("sonnet", "anthropic/claude-sonnet-5-5"),
        ("Haiku-4-5", "anthropic/claude-haiku-4-5"),
        ("sonnet-4", "anthropic/claude-sonnet-4-6"),
        ("openrouter/sonnet", "openrouter/anthropic/claude-sonnet-5.5"),
        ("openrouter/auto", "openrouter/auto"),
        ("anthropic/claude-opus-4.1", "openrouter/anthropic/claude-opus-4.1"),
        ("openai/sol", "openai/gpt-6.2-sol"),
        ("openai/mini", "openai/gpt-5.4-mini"),
        ("google/flash", "google/gemini-3.8-flash"),
        ("openai/test", "openai/test"),
    ],
)
async def test_a_familys_name_means_its_newest_model(with_keys, pattern, reference):
    catalog = with_keys("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY")
    assert catalog.resolve(pattern)[0].reference == reference


async def test_a_name_at_several_providers_means_the_usual_one(with_keys):
    with pytest.raises(UserError, match="Set ANTHROPIC_API_KEY"):
        with_keys().resolve("sonnet")
    catalog = with_keys("ANTHROPIC_API_KEY", "OPENROUTER_API_KEY", settings={"defaultProvider": "openrouter"})
    assert catalog.resolve("sonnet")[0].provider == "openrouter"


async def test_an_unknown_model_has_its_relatives_facts_but_no_price(with_keys):
    catalog = with_keys("ANTHROPIC_API_KEY")
    known, new, stranger = (
        catalog.resolve(name, "anthropic")[0] for name in ("claude-opus-5-5", "claude-opus-7", "aardvark")
    )
    assert (new.context_window, new.thinking_levels) == (known.context_window, known.thinking_levels)
    assert (known.price_known, new.price_known, new.name) == (True, False, "claude-opus-7")
    assert (stranger.context_window, stranger.reasoning) == (128_000, False)


async def test_a_price_of_nothing_is_known_only_if_it_was_given(make_catalog):
    catalog = make_catalog({"p": {"models": [{"id": "gratis", "cost": {"input": 0}}, {"id": "unsaid"}]}})
    catalog.register(Provider("x", models=[Model("m")], needs_key=False))
    assert {model.id: model.price_known for model in catalog.available()} == {
        "gratis": True,
        "unsaid": False,
        "m": False,
    }


@pytest.mark.parametrize(
    ("provider", "model_id", "levels", "limit"),
    [
        ("xai", "grok-4.7", ("low", "high"), 400_000),
        ("mistral", "mistral-large-4", ("low", "high"), 200_000),
        ("deepseek", "deepseek-flash", ("low", "high"), 300_000),
    ],
)
async def test_levels_and_limits_reach_the_server(server, make_catalog, provider, model_id, levels, limit, say_hello):
    catalog = make_catalog({provider: {"baseUrl": server.url, "apiKey": "k"}}, offline=True)
    for level in levels:
        try:
            await say_hello(catalog, catalog.find(provider, model_id), thinking=level)
        except UserError as error:
            assert "stream ended" in str(error)  # the server answers only in Chat Completions
        sent = dict(settings_in(server.requests[-1]))
        assert level in (sent.get("reasoning_effort"), sent.get("effort"))
        assert max(sent.get(name, 0) for name in LIMIT_FIELDS) > limit


async def test_a_key_that_may_not_list_models_still_has_them(server, make_catalog, monkeypatch, warnings):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.pages.clear()
    catalog = make_catalog()
    assert catalog.default() is None, "the server may not be OpenAI, so it is asked first"
    await catalog.refresh()
    assert (catalog.default().id, warnings) == ("gpt-6.2-sol", [])


async def test_guesses_in_an_old_listing_give_way_to_the_table(tmp_path, with_keys):
    guess = {"id": "gpt-6.2-sol", "thinkingLevelMap": {"off": "none"}, "maxTokens": 64_000}
    listing = {"baseUrl": BUILTIN["openai"].base_url, "models": [guess]}
    (tmp_path / "models-store.json").write_text(json.dumps({"iosm": {"openai": listing}}))
    [model] = with_keys("OPENAI_API_KEY").available()
    assert (model.max_tokens, "off" in model.thinking_levels) == (128_000, False)


@pytest.mark.parametrize(
    ("url", "api"),
    [
        ("https://eu.api.openai.com/v1", "openai-responses"),
        ("https://acme.openai.azure.com/openai/v1/", "openai-responses"),
        ("https://acme.services.ai.azure.com/openai/v1", "openai-responses"),
        ("https://api.openai.com.example.test/v1", "openai-completions"),
    ],
)
async def test_openais_other_hosts_speak_responses(with_keys, monkeypatch, url, api):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    model = with_keys("OPENAI_API_KEY").default()
    assert (model.api, model.base_url) == (api, url)


async def test_a_token_for_other_purposes_counts_once_its_provider_is_chosen(with_keys):
    catalog = with_keys("HF_TOKEN")
    assert (catalog.default(), catalog.available()) == (None, [])
    model = catalog.resolve("", "huggingface")[0]
    assert model in catalog.available()
    assert with_keys(settings={"defaultProvider": "huggingface"}).default() == model


async def test_a_gateways_models_each_go_to_their_own_api(with_keys):
    routes = {(model.api, model.base_url) for model in with_keys("FIREWORKS_API_KEY").available()}
    assert routes == {
        ("anthropic-messages", "https://api.fireworks.ai/inference"),
        ("openai-completions", "https://api.fireworks.ai/inference/v1"),
    }


async def test_cloudflares_gateway_gets_its_ids_and_its_own_key_header(server, make_catalog, say_hello):
    saved = {"type": "api_key", "key": "cf-key", "env": {"CLOUDFLARE_ACCOUNT_ID": "acct"}}
    section = {"baseUrl": server.url + "/${CLOUDFLARE_ACCOUNT_ID}"}
    catalog = make_catalog({"cloudflare-ai-gateway": section}, auth={"cloudflare-ai-gateway": saved}, offline=True)
    await say_hello(catalog)
    [visit] = server.visits
    assert visit["path"] == "/v1/acct/chat/completions"
    assert visit["headers"]["cf-aig-authorization"] == "Bearer cf-key" and "authorization" not in visit["headers"]


async def test_a_change_to_models_json_shows_at_once(tmp_path, make_catalog, warnings):
    path = tmp_path / "models.json"
    catalog = make_catalog({"p": {"models": [{"id": "a"}]}})
    first = catalog.default()
    path.write_text(json.dumps({"providers": {"p": {"models": [{"id": "a", "contextWindow": 9000}, {"id": "b"}]}}}))
    assert [model.id for model in catalog.available()] == ["a", "b"]
    assert catalog.current(first).context_window == 9000

    path.write_text('{"providers": {"p": ')
    assert len(catalog.available()) == len(catalog.available()) == 2
    assert len(warnings) == 1 and "earlier contents stay in use" in warnings[0]
    path.unlink()
    assert catalog.available() == []
