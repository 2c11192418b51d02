"""What a network thinks, exact results, and puzzles."""

import numpy as np
import pytest

import quarterturn as qt
from tests.viewer.browsing import DOORS, IN_CHROMIUM, PEOPLE, SQUARES

pytestmark = IN_CHROMIUM


def tags(tab):
    found = "all => Object.fromEntries(all.map((one) => [one.dataset.tag, one.textContent]))"
    return tab.eval_on_selector_all("[data-tag]", found)


def first_is_likeliest(observations, masks):
    """Half for the first legal action. The mover expects 0.5, the next seat -0.2 and the third -0.3."""
    priors = masks / (masks.sum(axis=1, keepdims=True) - 1)
    priors[np.arange(len(masks)), masks.argmax(axis=1)] = 1
    return priors, np.tile([0.5, -0.2, -0.3], (len(masks), 1))


def test_a_networks_probabilities_and_values_at_any_position_of_a_record(visit):
    game = qt.game("turning_points", players=3, board="hexagon:2")
    tab = visit(game.start(), ["human"] * 3, mine=qt.agent(first_is_likeliest, simulations=0))
    tab.load("game: turning_points\nplayers: 3\nboard: hexagon:2\nmoves: a1W b1E a2W c2E b3NW c3NE b2SW")
    record = tab.saved()
    tab.select_option("#network", "mine")
    tab.click("#moves li:nth-child(4)")
    tab.position()
    tab.wait_for_selector("#thoughts[aria-busy=false]")
    state = record.states()[4]
    likeliest, *others = map(state.move, state.legal_actions())
    assert tags(tab) == {likeliest: "50"} | dict.fromkeys(others, "3")
    assert tab.text_content("#favourites li") == f"{likeliest} 50%"
    values = ["player_0 \N{MINUS SIGN}0.30", "player_1 +0.50", "player_2 \N{MINUS SIGN}0.20"]
    assert tab.locator("#values li").all_text_contents() == values
    assert tab.eval_on_selector_all("#graph polyline", "all => all.map((one) => one.points.length)") == [8] * 3
    tab.click("#graph", position={"x": tab.locator("#graph").bounding_box()["width"] - 6, "y": 20})
    assert tab.place() == "move 7 of 7"
    shown = [float(text[-5:].replace("\N{MINUS SIGN}", "-")) for text in tab.locator("#values li").all_text_contents()]
    assert (shown, tags(tab)) == (pytest.approx(record.result, abs=0.005), {})


def test_the_choice_of_network_outlasts_a_board_that_it_does_not_fit(visit):
    tab = visit(DOORS, PEOPLE)
    tab.select_option("#network", "baseline")
    tab.wait_for_selector("[data-tag]")
    tab.draft(board="5x5")
    tab.start()
    assert (tab.is_disabled("#network"), tab.is_visible("#graph"), tags(tab)) == (True, False, {})
    tab.draft(board="Standard")
    tab.start()
    tab.wait_for_selector("[data-tag]")


def test_moves_are_marked_with_their_exact_results_and_so_are_those_that_gave_one_up(visit, unhurried):
    def result(state, seat):
        return qt.solve(state).value * (1 if state.mover == seat else -1)

    tab = visit(SQUARES, PEOPLE)
    tab.load("game: turning_points\nboard: 3x2\nmoves: a1N b2S c1E a2N b1N c2S")
    record = tab.saved()
    states = record.states()
    tab.check("#exact")
    tab.click("#moves li:nth-child(1)")
    tab.position()
    tab.wait_for_selector("#exact-part[aria-busy=false]")
    expected = {
        states[1].move(action): "=✓✕"[result(states[1].play(action), 1)] for action in states[1].legal_actions()
    }
    assert tags(tab) == expected
    assert len(set(expected.values())) > 1
    steps = zip(record.moves, states, states[1:], strict=False)
    blunders = [move for move, state, after in steps if result(after, state.mover) < result(state, state.mover)]
    assert tab.locator("#moves .blunder").all_text_contents() == blunders != []
    tab.uncheck("#exact")
    assert (tags(tab), tab.locator("#moves .blunder").count()) == ({}, 0)


def test_a_tablebase_marks_every_move_of_a_long_win_and_gives_the_hint(visit, table):
    state = table.sample(1, turns=(10, 20), seed=0)[0]
    values = table.lookup_actions([state])[0][0]
    tab = visit(state, PEOPLE)
    tab.check("#exact")
    tab.wait_for_selector(".tag.winning")
    assert tags(tab) == {state.move(action): "=✓✕"[values[action]] for action in state.legal_actions()}
    tab.click("#hint")
    tab.text("#advice-text", "A perfect player")
    assert values[state.action(tab.get_attribute("#advice", "data-moves"))] == 1
    wrong = next(action for action in state.legal_actions() if values[action] < 1)
    tab.play(state.move(wrong))
    assert tab.get_attribute("#moves .blunder", "title") == f"Move 1: {state.move(wrong)}, which gave up a win"


def test_a_puzzle_is_failed_tried_again_and_solved(visit):
    tab, game = visit(SQUARES, PEOPLE), DOORS.game
    tab.click("#open-puzzles")
    tab.click("section:has(h3:text('House of Doors')) >> text='Win in 2'")
    goal, start = tab.text("#goal", "Puzzle"), game.parse(tab.position())
    assert goal == f"Puzzle: win in 2 turns, as player_{start.mover}."
    tab.select_option("#network", "baseline")
    tab.wait_for_selector("#values li")
    assert tab.is_on_screen("#board, #goal, #graph, #exact")
    assert (qt.solve(start, 2).turns, tab.seats()[1 - start.mover]) == (2, "solver")
    tab.locator("#seats select").nth(1 - start.mover).select_option("human")
    while "Not solved" not in tab.text_content("#goal"):
        state = game.parse(tab.position())
        tab.play(state.move(next(action for action in state.legal_actions() if not state.play(action).is_over)))
    assert tab.text_content("#headline").startswith("Not solved")
    tab.click("#retry")
    assert tab.position() == str(start)
    tab.locator("#seats select").nth(1 - start.mover).select_option("solver")
    while not game.parse(tab.position()).is_over:
        tab.click("#hint")
        assert tab.text("#advice-text", "would play").startswith("A perfect player")
        tab.play(tab.get_attribute("#advice", "data-moves"))
    assert (tab.text_content("#goal"), tab.text_content("#headline")) == ("Solved!", "You win!")
    tab.click("#next-puzzle")
    tab.text("#goal", "Puzzle: win in 2")
    tab.draft(game="turning_points")
    tab.start()
    assert (tab.seats(), tab.is_visible("#puzzle")) == (PEOPLE, False)


def test_a_puzzle_whose_last_move_is_the_defenders_is_judged_at_the_end(visit):
    tab, game = visit(SQUARES, PEOPLE), qt.game("turning_points", board="4x4")

    def play_to(value):
        """The first move that leaves the mover this result."""
        state = game.parse(tab.position())
        after = {state.move(action): state.play(action) for action in state.legal_actions()}
        tab.play(next(move for move in after if qt.solve(after[move]).value == -value))

    def is_fit(state):
        return state.mover == 0 and 0 in (qt.solve(state.play(action)).value for action in state.legal_actions())

    tab.click("#open-puzzles")
    tab.click("section:has(h3:text('Turning Points')) >> text='Win in 1'")
    tab.text("#goal", "Puzzle: win in 1")
    while not is_fit(game.parse(before := tab.position())):
        tab.click("#next-puzzle")
        while tab.position() == before:
            tab.wait_for_timeout(20)
    tab.locator("#seats select").nth(1).select_option("human")
    for value, verdict in ((1, "Solved!"), (0, "Not solved")):
        play_to(value)
        assert tab.text_content("#goal").startswith("Puzzle")
        play_to(-value)
        assert tab.text_content("#goal").startswith(verdict)
        tab.click("#retry")
