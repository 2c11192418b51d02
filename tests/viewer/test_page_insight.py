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
    tab = visit(DOORS, PEOPLE, mine=prefers(0))
    tab.select_option("#network", "mine")
    tab.wait_for_selector("[data-tag]")
    tab.draft(board="5x5")
    tab.start()
    assert (tab.input_value("#network"), tab.is_visible("#graph"), tags(tab)) == ("", False, {})
    tab.draft(board="4x4")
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


def prefers(end):
    """An evaluator that is sure of the first (0) or the last (-1) legal action, and has values of its own."""

    def evaluate(observations, masks):
        priors = np.array([np.arange(len(mask)) == np.flatnonzero(mask)[end] for mask in masks], float)
        return priors, np.tile([0.25 + end, -0.25 - end], (len(masks), 1))

    return qt.agent(evaluate, simulations=0)


def test_after_a_restart_all_that_is_shown_and_played_comes_from_the_new_weights(visit):
    tab = visit(SQUARES, ["human", "mine"], mine=prefers(0))
    tab.select_option("#network", "mine")
    tab.play("b2S")
    played = tab.moves()
    tab.click("#back")
    tab.settle()
    assert (tags(tab), tab.text_content("#values li:nth-child(2)")) == ({played[1]: "100"}, "player_1 +0.25")
    tab.restart_server(SQUARES, ["human", "mine"], mine=prefers(-1))
    tab.settle()
    state = SQUARES.play("b2S")
    favourite = state.move(state.legal_actions()[-1])
    assert tags(tab) == {favourite: "100", played[1]: "0"}
    assert tab.text_content("#values li:nth-child(2)") == "player_1 \N{MINUS SIGN}0.75"
    tab.click("#run")
    assert tab.moves() == ["b2S", favourite]


def test_the_agent_that_a_record_names_is_asked_when_it_gets_the_seat(visit):
    tab = visit(SQUARES, PEOPLE, mine=prefers(-1))
    tab.load("game: turning_points\nboard: 3x3\nagents: mine, greedy\nopening: 2\nmoves: b2S a1N c1E b1W")
    tab.locator("#seats select").first.select_option("mine")
    tab.click("#run")
    state = SQUARES.play("b2S").play("a1N")
    assert tab.moves() == ["b2S", "a1N", state.move(state.legal_actions()[-1])]


def test_what_was_asked_during_an_outage_is_answered_after_it(visit, unhurried):
    start = qt.game("turning_points", board="2x2").start()
    tab = visit(start, PEOPLE, mine=prefers(0))
    tab.play("a1N")
    tab.stop_server()
    tab.select_option("#network", "mine")
    tab.check("#exact")
    tab.click("#open-new")
    for part in ("#network-error", "#exact-moves", "#new-error"):
        tab.text(part, "Waiting for the server")
    tab.start_server(start, PEOPLE, mine=prefers(0))
    tab.settle()
    assert "the server" not in tab.inner_text("body").lower()
    assert (tab.locator("#graph polyline").count(), len(tags(tab)), tab.locator("#sketch svg").count()) == (2, 12, 1)


def test_the_next_mistake_is_never_a_random_move_and_is_shown_before_it_is_made(visit, unhurried):
    start = qt.game("turning_points", board="3x2").start()
    state, actions = start.play("a1N"), [start.action("a1N")]
    while not state.is_over:  # the worst move, each time
        actions.append(max((qt.solve(state.play(action)).value, action) for action in state.legal_actions())[1])
        state = state.play(actions[-1])
    record = qt.Record(start, tuple(actions), agents=("other", "mine"), opening=1)
    tab = visit(start, PEOPLE, mine=prefers(0))
    tab.load(str(record))
    assert (
        tab.text("#message", "Random")
        == "Random opening, move 1 of 1. Chance chose a1N for player_0. Press Play to go on."
    )
    values = [qt.solve(state).value for state in record.states()]
    first, *mistakes = [index for index in range(6) if -values[index + 1] < values[index]]
    assert (first, mistakes[:2]) == (0, [1, 2])
    for index in [*mistakes, mistakes[0]]:
        tab.click("#mistake")
        tab.text("#count", f"move {index} of")
        tab.settle()
        who, result = record.agents[index % 2], "win" if values[index] else "draw"
        said = f"Next is move {index + 1}: {who} gave up a {result} with {record.moves[index]}."
        said += " The numbers are mine's." * (who == "other")
        assert (tab.text_content("#detail"), tab.get_attribute(".tag:has(.next)", "data-tag")) == (
            said,
            record.moves[index],
        )
    assert tab.input_value("#network") == "mine"
    kinds = tab.eval_on_selector_all("#moves button", "all => all.map((one) => one.className)")
    assert kinds == ["opening", *("blunder" if index in mistakes else "sound" for index in range(1, 6))]
    assert tab.text_content("#mistakes li:nth-child(2)").startswith("mine made")
    assert tab.text_content("#announcer") == "Chance chose a1N for player_0"


def test_a_game_that_the_opening_lost_says_so(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load("game: turning_points\nboard: 2x1\nagents: mine, greedy\nopening: 1\nmoves: a1N b1N")
    tab.check("#exact")
    tab.settle()
    said = ["Against best play, the game was lost for mine before its first move.", "greedy made no mistake."]
    assert (tab.locator("#mistakes li").all_text_contents(), tab.is_disabled("#mistake")) == (said, True)


def test_moves_that_cannot_be_judged_are_set_apart_and_the_table_is_named(visit, monkeypatch):
    monkeypatch.setattr("quarterturn.viewer.insight.SECONDS", 0.05)
    tab = visit(SQUARES, PEOPLE)
    tab.load("game: turning_points\nboard: 4x4\nmoves: a1N b2S")
    tab.check("#exact")
    tab.settle()
    assert (tab.locator("#moves .unjudged").count(), tab.text_content("#exact-record")) == (
        2,
        "2 of 2 moves could not be judged.",
    )
    assert tab.inner_text("#command") == "quarterturn tablebase turning_points --board 4x4"
    assert tab.text_content("#mistakes li") == "player_0 made no proven mistake."
