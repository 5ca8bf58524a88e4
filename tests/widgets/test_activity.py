import pytest

from iosm.engine.testing import VirtualTerminal
from iosm.widgets.activity import WAITING, Activity
from iosm.widgets.keymap import Keymap
from iosm.widgets.theme import Theme


@pytest.mark.parametrize("queued", [[], [("next", "hello")]])
@pytest.mark.parametrize(("doing", "hint"), [("retrying", " · esc stops"), (WAITING, "")])
def test_a_retry_counts_down_even_under_a_dialog(doing, hint, queued):
    activity = Activity(Theme(), Keymap())
    activity.queued = queued
    activity.show(doing)
    activity.count_down(5, "slow down")
    assert VirtualTerminal(activity, 60, 2).text.rstrip().endswith(f"Retrying in 5s{hint} · slow down")
