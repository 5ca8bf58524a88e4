"""GitLab Duo trades the user's token for one that its gateway takes."""

import time

import pytest

from support.model_server import Scripted, sse

CLAUDE, GPT = "gitlab-duo/claude-haiku-4-5-20251001", "gitlab-duo/gpt-5-codex"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", "glpat-my-own-token")


async def test_both_apis_go_through_the_gateway_on_one_trade(site):
    async with site.open(screen=False):
        assert [await site.reply(model) for model in (CLAUDE, GPT)] == ["Hello", "Hello"]
    [trade], [access] = site.auth.posts, site.auth.passes
    assert trade["fields"] == {"feature_flags": {"DuoAgentPlatformNext": True}}
    paths = [visit["path"] for visit in site.models.visits]
    assert paths == ["/v1/proxy/anthropic/v1/messages", "/v1/proxy/openai/v1/responses"]
    for visit in site.models.visits:
        assert (visit["headers"]["authorization"], visit["headers"]["x-gitlab-realm"]) == (f"Bearer {access}", "saas")
        assert "glpat" not in str(visit)


async def test_the_login_asks_for_the_api_scope(site):
    async with site.open():
        _, query = await site.begin("gitlab-duo")
    assert (query["scope"], query["redirect_uri"]) == ("api", "http://127.0.0.1:8080/callback")


async def test_access_is_traded_again_after_25_minutes_a_login_or_a_refusal(site, monkeypatch):
    start = time.time()
    async with site.open():
        for minutes, trades in ((0, 1), (24, 1), (26, 2)):
            monkeypatch.setattr(time, "time", lambda minutes=minutes: start + minutes * 60)
            await site.ask(GPT)
            assert len(site.auth.passes) == trades
        await site.login("gitlab-duo")
        await site.ask(GPT, Scripted(error=(401, {}, "expired")))
        assert len(site.auth.passes) == 3
        await site.ask(GPT)
        assert site.sent["authorization"] == f"Bearer {site.auth.passes[3]}"


async def test_an_account_without_duo_is_told_so(site):
    site.auth.answers["/api/v4/ai/third_party_agents/direct_access"] = [(403, {"message": "403 Forbidden"})]
    async with site.open(screen=False):
        assert (await site.ask(GPT)).error_message.startswith("GitLab Duo is not enabled for this account.")
    assert not site.models.visits


async def test_the_gateway_token_is_hidden_in_a_failure_inside_the_stream(site):
    async with site.open(screen=False):
        await site.ask(GPT)
        failed = {"type": "response.failed", "response": {"error": {"message": f"bad {site.auth.passes[0]}"}}}
        assert (await site.ask(GPT, Scripted(raw=[sse(failed)]))).error_message == "bad [redacted]"
