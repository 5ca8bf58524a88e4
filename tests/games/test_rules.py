from random import Random

import pytest
from hypothesis import given, strategies as st

from iosm.games.invaders.rules import Alien, Invaders
from iosm.games.snake.rules import STEPS, Cell, Snake


def play(game, ticks, **controls):
    rng = Random(1)
    for _ in range(ticks):
        game.tick(rng, **controls)
    return game


def snake(length=3, food=(0, 0)):
    return Snake(snake=[Cell(20 - behind, 7) for behind in range(length)], food=Cell(*food))


def invaders(**fields):
    return Invaders(**{"aliens": [Alien(5, 0, 0)], "shields": set(), "shots": [], "bombs": []} | fields)


def test_the_snake_starts_at_the_centre_and_dies_at_the_wall():
    game = Snake.start(Random(1))
    assert game.snake == snake().snake
    assert not play(game, 19).game_over
    assert play(game, 1).game_over and game.snake[0] == Cell(39, 7)


def test_food_adds_ten_points_and_a_segment():
    game = play(snake(food=(21, 7)), 1)
    assert (game.score, game.high_score, len(game.snake)) == (10, 10, 4)
    assert game.food not in game.snake


def test_reversing_is_ignored_but_two_quick_turns_make_a_u_turn():
    game = snake()
    game.steer("left")
    assert play(game, 1).snake[0] == Cell(21, 7)
    game.steer("up")
    game.steer("left")
    assert play(game, 2).snake[0] == Cell(20, 6)


@pytest.mark.parametrize(("length", "dies"), [(4, False), (5, True)])
def test_the_body_kills_but_the_cell_that_the_tail_leaves_does_not(length, dies):
    game = snake(length)
    for direction in ("up", "left", "down"):
        game.steer(direction)
        play(game, 1)
    assert game.game_over == dies


def test_filling_the_board_wins():
    *body, last = [Cell(39 - x if y % 2 else x, y) for y in range(15) for x in range(40)]
    game = play(Snake(snake=body[::-1], food=last), 1)
    assert game.won and game.game_over


@given(st.integers(), st.lists(st.sampled_from(list(STEPS)), max_size=60))
def test_any_snake_game_survives_a_save(seed, turns):
    game = Snake.start(rng := Random(seed))
    for direction in turns:
        if not game.game_over:
            game.steer(direction)
            game.tick(rng)
    assert Snake.load(game.save()) == game


def test_a_wave_has_five_rows_of_eleven_and_four_shields():
    game = Invaders.start()
    assert (len(game.aliens), len({alien.y for alien in game.aliens}), len(game.shields), game.lives) == (55, 5, 48, 3)


def test_the_ship_moves_every_second_tick_and_stays_on_the_board():
    assert play(Invaders.start(), 10, move=1).ship == 35
    assert play(Invaders.start(), 80, move=-1).ship == 1


def test_firing_has_a_cooldown_and_two_shots_aloft():
    assert [len(play(invaders(ship=58), ticks, fire=True).shots) for ticks in (8, 9, 20)] == [1, 2, 2]


@pytest.mark.parametrize(("rank", "points"), list(enumerate([30, 20, 20, 10, 10])))
@pytest.mark.parametrize(("off", "hits"), [(-1, True), (1, True), (-2, False)])
def test_a_shot_within_one_column_scores_by_rank(rank, points, off, hits):
    assert play(invaders(aliens=[Alien(10, 5, rank)], shots=[(10 + off, 6)]), 1).score == points * hits


@pytest.mark.parametrize(("left", "level", "ticks"), [(55, 1, 18), (21, 9, 5), (20, 1, 3), (10, 1, 2), (5, 1, 1)])
def test_aliens_speed_up_with_the_level_and_as_they_fall(left, level, ticks):
    aliens = Invaders.start().aliens[:left]
    game = invaders(aliens=aliens, level=level)
    assert play(game, ticks - 1).aliens == aliens
    assert play(game, 1).aliens[0].x == aliens[0].x + 1


def test_aliens_drop_and_turn_at_the_edge_and_landing_ends_the_game():
    assert play(invaders(aliens=[Alien(58, 3, 0)]), 2).aliens == [Alien(57, 4, 0)]
    landed = play(invaders(aliens=[Alien(58, 20, 0)]), 1)
    assert landed.game_over and not landed.won


def test_a_bottom_alien_fires_every_thirty_ticks():
    game = play(Invaders.start(), 29)
    assert game.bombs == []
    assert play(game, 1).bombs[0] in [(x, y) for x, y, rank in game.aliens if rank == 4]


def test_shields_erode_by_cell_from_both_sides():
    game = play(invaders(shields={(8, 17), (8, 18), (8, 19)}, shots=[(8, 20)], bombs=[(8, 16)]), 1)
    assert (game.shields, game.shots, game.bombs) == ({(8, 18)}, [], [])


def test_losing_the_last_life_starts_over_and_winning_advances():
    assert not play(invaders(bombs=[(31, 21)]), 1).game_over
    lost = play(invaders(bombs=[(31, 21)], lives=1, level=3, score=50, high_score=50), 1)
    assert lost.game_over and lost.following() == Invaders.start(high_score=50)
    following = play(invaders(shots=[(5, 1)]), 1).following()
    assert (following.level, following.score, len(following.aliens)) == (2, 30, 55)


@pytest.mark.parametrize("seed", range(5))
def test_a_whole_game_of_invaders_can_be_saved_at_any_point(seed):
    game, rng = Invaders.start(), Random(seed)
    while not game.game_over:
        game.tick(rng, rng.choice([-1, 0, 1]), fire=True)
        assert Invaders.load(game.save()) == game
    assert game.score > 0
