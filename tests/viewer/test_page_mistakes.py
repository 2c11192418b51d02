"""A file's mistakes, whose they are, and playing on from a record."""

import itertools
import json
import shlex

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.cli import main
from tests.viewer.browsing import IN_CHROMIUM, PEOPLE, SQUARES
from tests.viewer.test_page_insight import prefers

pytestmark = IN_CHROMIUM

SMALL = qt.game("turning_points", board="3x2")
TEAMS = qt.game("turning_points", board="3x2", players=4, teams=2)
RESULTS = ["loss", "draw", "win"]


def uneven(observations, masks):
    """Each action has a weight of its own."""
    return masks * (1.0 + np.arange(masks.shape[1])) ** 2, np.zeros((len(masks), uneven.players))


def random_games(game, names, count, longest=12):
    random = np.random.default_rng(0)
    for _ in range(count):
        state, actions = game.start(0), []
        while not state.is_over and len(actions) < longest:
            actions.append(int(random.choice(state.legal_actions())))
            state = state.play(actions[-1])
        yield qt.Record(game.start(0), tuple(actions), agents=names)


def mistakes_in(record):
    """For each, its index, its agent, and the results before and after it, by `solve`."""
    for index, (before, after) in enumerate(itertools.pairwise(record.states())):
        is_ally = any({before.mover, after.mover} <= set(team) for team in record.game.teams)
        had, kept = qt.solve(before).value, qt.solve(after).value * (1 if is_ally else -1)
        if kept < had:
            yield index, record.agents[before.mover], had, kept


def rows(tab, where):
    return [" ".join(text.split()) for text in tab.locator(f"{where} button").all_inner_texts()]


@pytest.mark.parametrize("kind", ["solver", "teams", "table"])
def test_the_worst_mistakes_are_one_click_from_load_and_agree_with_solve(visit, unhurried, request, kind):
    game = request.getfixturevalue("table").game if kind == "table" else {"solver": SMALL, "teams": TEAMS}[kind]
    uneven.players = game.players
    records = list(random_games(game, ("mine:50", "greedy") * (game.players // 2), 8))
    expected = []
    for number, record in enumerate(records, 1):
        for index, agent, had, kept in mistakes_in(record):
            weights = uneven(None, record.states()[index].action_mask()[None])[0][0]
            sure = weights[record.actions[index]] / weights.sum()
            text = f"{record.moves[index]} turned a {RESULTS[had + 1]} into a {RESULTS[kept + 1]} {sure:.0%}"
            row = f"{text} Game {number}, move {index + 1}, by mine:50"
            expected += [(kept - had, -sure, number, index, row)] * (agent == "mine:50")
    expected.sort()
    assert len(expected) >= 3
    tab = visit(game.start(0), PEOPLE[:1] * game.players, mine=qt.agent(uneven, simulations=0))
    tab.load("".join(map(str, records)))
    if kind == "table":  # it judges unasked
        tab.text("#progress", "All games are judged")
    tab.click("#show-worst")
    tab.text("#progress", "All games are judged")
    assert rows(tab, "#worst") == [each[-1] for each in expected]
    assert tab.is_on_screen("#board, #worst li:nth-child(-n + 3)")
    tab.click("#worst button")
    tab.settle()
    _, _, number, index, _ = expected[0]
    assert (tab.position(), tab.input_value("#network")) == (str(records[number - 1].states()[index]), "mine")
    assert tab.text_content("#detail").startswith(f"Next is move {index + 1}: mine:50")
    assert not tab.accessibility_faults()
    counts = [len(list(mistakes_in(record))) for record in records]
    assert [text.split()[0] for text in tab.locator("#games .tally").all_text_contents()] == [
        str(count or "no") for count in counts
    ]


def test_the_list_fills_as_answers_come_and_load_counts_the_damaged_games(visit, unhurried, monkeypatch):
    monkeypatch.setattr("quarterturn.viewer.survey.SLICE", 0)  # one game for each question
    games = [str(record) for record in random_games(SMALL, ("mine", "mine (2)"), 3)]
    tab, bad = visit(SMALL.start(), PEOPLE, mine=prefers(0)), "game: turning_points\nmoves: z9Q\n"
    tab.load("".join([games[0], bad, *games[1:], bad, "game: turning_points\nplayers: 3\n"]))
    tab.text("#progress", "3 of 6 games still to judge. 1 game cannot be judged")
    assert tab.text_content("#damage") == "2 games are damaged: 2 and 5."
    assert tab.locator("#loser option").all_text_contents()[2].startswith("lost by mine (2): ")
    held = []
    tab.route("**/api/survey", lambda request: held.append(request))
    with tab.expect_request("**/api/survey"):
        tab.click("#show-worst")
    tab.click("#search")
    held.pop().continue_()
    tab.text("#progress", "2 of 6 games still to judge")
    assert {row.partition("Game ")[2][0] for row in rows(tab, "#worst")} == {"1"}
    assert (held, tab.text_content("#search"), tab.locator("#culprit option").count()) == ([], "Judge", 2)


def blundering(names):
    """A game in which both sides make mistakes, and those."""
    records = random_games(SMALL, names, 20)
    record = next(each for each in records if {agent for _, agent, *_ in mistakes_in(each)} == set(names))
    return record, list(mistakes_in(record))


def test_next_mistake_shows_the_network_that_made_it(visit, unhurried):
    record, mistakes = blundering(("first", "last@0.5"))
    tab = visit(SMALL.start(), PEOPLE, first=prefers(0), last=prefers(-1))
    tab.load(str(record))
    tab.click("#last")
    for index, agent, *_ in mistakes:
        tab.position()
        tab.click("#mistake")
        tab.text("#detail", f"Next is move {index + 1}: {agent} gave up")
        assert tab.input_value("#network") == agent.partition("@")[0]


def test_next_mistake_waits_for_the_game_that_is_loading_and_for_the_server(visit, unhurried):
    record, mistakes = blundering(("a", "b"))
    first, second, *_ = (index for index, *_ in [*(each for each in mistakes if each[0]), *mistakes])
    tab = visit(SQUARES, PEOPLE)
    tab.load(f"game: turning_points\nboard: 3x2\n{record}")
    release = tab.hold("pick")
    tab.click("#games [value='2']")
    tab.click("#mistake")
    release()
    tab.text("#detail", f"Next is move {first + 1}:")
    tab.uncheck("#exact")
    tab.stop_server()
    tab.click("#mistake")
    tab.start_server(SQUARES, PEOPLE)
    tab.text("#detail", f"Next is move {second + 1}:")


@pytest.mark.parametrize("origin", ["file", "restart"])
def test_a_branch_keeps_the_old_weights_moves_apart_from_those_of_the_new(visit, unhurried, origin):
    tab = visit(SMALL.start(), ["mine", "human"], mine=prefers(0))
    old = tab.moves()[0]
    assert qt.solve(SMALL.start().play(old)).value == 1  # so it was a mistake
    if origin == "file":
        tab.load(f"game: turning_points\nboard: 3x2\nagents: mine, human\nmoves: {old}")
        tab.click("#last")
        tab.click("#play-on")
    else:
        tab.restart_server(SMALL.start(), ["mine", "human"], mine=prefers(-1))
    tab.play("b1N")
    tab.check("#exact")
    tab.settle()
    assert tab.text_content("#mistakes li").startswith("mine (earlier) made 1 mistake, at move 1.")
    assert tab.saved().agents == ("mine (earlier) + mine", "human")


def test_a_recorded_seat_says_what_it_waits_for_and_its_agent_can_play_on(visit):
    tab = visit(SQUARES, PEOPLE)
    tab.load("game: turning_points\nboard: 3x3\nagents: gone.npz, random (2)\nmoves: a1N b1N")
    assert tab.text("#message", "Paused").startswith("Paused at gone.npz's turn. Press Play to replay the record")
    tab.play("c3S")
    assert tab.text_content("#headline") == "Nobody plays for random (2)."
    tab.click("text=Let mcts:1000 and random play on")
    tab.text("#detail", "The board is full")
    assert (tab.seats(), tab.saved().agents) == (["mcts:1000", "random"], ("human + mcts:1000", "random"))
    assert not tab.is_visible("#play-on")


def test_the_copied_position_is_the_one_on_the_board(visit, capsys):
    game = qt.game("turning_points", board=".#./...")
    tab = visit(game.start(), PEOPLE)
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.play("b1N", "a1E")
    state, copied = game.start().play("b1N").play("a1E"), []
    for button in ("#copy-position", "#copy-solve-command"):
        tab.click(button)
        tab.text(button, "Copied")
        copied.append(tab.evaluate("navigator.clipboard.readText()"))
    assert game.parse(copied[0]) == state != game.parse("b1N a1E")
    with pytest.raises(SystemExit):
        main([*shlex.split(copied[1])[1:], "--json"])
    solved = json.loads(capsys.readouterr().out)
    assert (solved["position"], solved["margin"]) == (str(state), qt.solve(state).margin)
