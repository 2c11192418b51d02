"""Puzzles, and what counts as solving one."""

import quarterturn as qt
from tests.viewer.browsing import DOORS, IN_CHROMIUM, PEOPLE, SQUARES

pytestmark = IN_CHROMIUM


def begin(tab, title, turns):
    tab.click("#open-puzzles")
    tab.click(f"section:has(h3:text('{title}')) >> text='Win in {turns}'")
    return tab.position()


def goal(tab):
    tab.settle()
    return tab.text_content("#goal")


def play_hints(tab, game):
    while not game.parse(tab.position()).is_over:
        tab.click("#hint")
        assert tab.text("#advice-text", "would play").startswith("A perfect player")
        tab.play(tab.get_attribute("#advice", "data-moves"))


def test_a_puzzle_is_failed_at_once_tried_again_and_solved(visit):
    tab, game = visit(SQUARES, PEOPLE), DOORS.game
    start = game.parse(begin(tab, "House of Doors", 2))
    assert goal(tab) == f"Puzzle: win in 2 turns, as player_{start.mover}."
    tab.select_option("#network", "baseline")
    tab.wait_for_selector("#values li")
    assert tab.is_on_screen("#board, #goal, #graph, #exact")
    best = qt.solve(start, 2)
    assert (best.turns, tab.seats()[1 - start.mover]) == (2, "solver")
    wrong = start.move(next(action for action in start.legal_actions() if action not in best.actions))
    tab.play(wrong)
    assert goal(tab) == f"Not solved: move 1, {wrong}, gave up the win in 2 turns."
    assert tab.text_content("#headline").startswith("Not solved")
    tab.click("#undo")
    assert goal(tab).startswith("Puzzle")
    tab.click("#retry")
    assert (tab.position(), tab.moves()) == (str(start), [])
    play_hints(tab, game)
    assert (goal(tab), tab.text_content("#headline")) == ("Solved!", "You win!")
    tab.reload()
    assert goal(tab) == "Solved!"
    tab.click("#next-puzzle")
    tab.text("#goal", "Puzzle: win in 2")
    tab.draft(game="turning_points")
    tab.start()
    assert (tab.seats(), tab.is_visible("#puzzle")) == (PEOPLE, False)


def test_a_win_does_not_count_if_another_player_took_either_seat(visit):
    tab, game = visit(SQUARES, PEOPLE), DOORS.game
    seat = game.parse(begin(tab, "House of Doors", 2)).mover
    tab.locator("#seats select").nth(seat).select_option("solver")
    tab.position()
    tab.click("#run")
    tab.text("#headline", "wins")
    assert goal(tab) == "This try does not count: solver played move 1 for you."
    tab.click("#retry")
    tab.position()
    tab.locator("#seats select").nth(1 - seat).select_option("random")
    play_hints(tab, game)
    assert goal(tab) == "This try does not count: random played move 3 for the solver."


def test_a_puzzle_of_a_game_that_keeps_score_is_judged_by_who_wins(visit, unhurried):
    tab, game = visit(SQUARES, PEOPLE), qt.game("turning_points", board="4x4")
    start = game.parse(begin(tab, "Turning Points", 2))
    wrong = next(start.move(each) for each in start.legal_actions() if qt.solve(start.play(each)).value >= 0)
    tab.play(wrong)
    assert goal(tab) == f"Not solved: move 1, {wrong}, gave up the win in 2 turns."
    tab.click("#retry")
    play_hints(tab, game)
    assert goal(tab) == "Solved!"


def test_a_puzzle_begins_without_the_marks_that_would_give_it_away(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.check("#exact")
    begin(tab, "House of Doors", 2)
    assert not tab.is_checked("#exact")
