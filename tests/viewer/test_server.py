import contextlib
import mimetypes
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import quarterturn as qt
from quarterturn import viewer
from tests.samples import DATA
from tests.viewer.serving import SlowPolicy, serving

pytestmark = pytest.mark.extra("starlette", "uvicorn", "httpx")

STATIC = Path(viewer.__file__).parent / "static"
FILES = [path.relative_to(STATIC) for path in STATIC.rglob("*.*")]
START = qt.game("turning_points", board="2x2").start()
GAME = {"game": "turning_points", "options": {"board": "2x2"}, "position": "-", "moves": ["b1E"]}
FINISHED = {**GAME, "moves": ["b1E", "a1N", "a2S", "b2W"]}


@contextlib.contextmanager
def connected(**settings):
    import httpx

    with (
        serving(START, ["human", "random"], **settings) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=300) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with connected(mine=lambda observations, masks: masks.argmax(axis=1)) as client:
        yield client


def test_the_page_loads_nothing_from_elsewhere_and_knows_no_game(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    for path in FILES:
        text = client.get("/" + path.as_posix().removesuffix("index.html")).raise_for_status().text
        assert not re.search(r"https?://(?!www\.w3\.org/2000/svg)|innerHTML", text)
        assert not re.search("turning.points|house.of.doors", text, re.IGNORECASE)


def test_the_pages_files_have_their_types_whatever_the_machine_calls_them():
    types = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
    for suffix in types:
        mimetypes.add_type("text/plain", suffix)  # as Windows' registry may
    with connected() as client:
        for path in FILES:
            assert client.get(f"/{path.as_posix()}").headers["content-type"].partition(";")[0] == types[path.suffix]


def test_a_view_has_frames_and_a_target_for_each_legal_move(client):
    view = client.post("/api/view", json={**GAME, "moves": ["B1e"], "animate": True}).json()
    state = START.play("b1E")
    assert [legal["move"] for legal in view["legal"]] == list(map(state.move, state.legal_actions()))
    assert (view["mover"], view["last"], view["position"]) == (1, {"move": "b1E", "seat": 0}, "b1E")
    assert len(view["frames"]) > 1
    assert {number for frame in view["frames"] for number in frame} <= set(range(len(view["shapes"])))
    ended = client.post("/api/view", json={**GAME, "end": "forfeit 1"}).json()
    assert (ended["forfeit"], ended["mover"], ended["legal"]) == (1, None, [])


def test_every_record_of_a_file_loads_and_saves_as_it_was(client):
    content = (DATA / "records_v0.txt").read_text().encode("utf-16")
    file = client.post("/api/upload?name=f", content=content).json()
    assert file["count"] == 6
    for number, record in enumerate(qt.read_records(DATA / "records_v0.txt"), 1):
        loaded = client.post("/api/pick", json={"file": file["id"], "name": "f", "number": number}).json()
        assert client.post("/api/describe", json=loaded["record"]).json()["text"] == loaded["text"] == str(record)


def test_the_form_gets_only_the_options_that_were_chosen(client):
    answer = client.post("/api/draft", json={"game": "turning_points", "options": {"players": " 3 "}}).json()
    assert (answer["chosen"], answer["record"]["options"]["board"]) == ({"players": "3"}, "hexagon:4")


def test_an_agent_from_the_command_line_plays_only_its_own_game(client):
    assert client.post("/api/act", json={**GAME, "agent": "mine"}).json() == {"move": "b2S"}
    larger = {**GAME, "options": {"board": "3x3"}, "agent": "mine"}
    assert "unknown agent 'mine'" in client.post("/api/act", json=larger).text


@pytest.mark.parametrize("name", ["weights.npz", "this:s", "mcts:1000000", "perfect", "alphabeta:9", "human"])
def test_no_other_agent_is_taken_from_a_request(client, name):
    for route, kind in [("act", "agent"), ("policy", "network"), ("values", "network")]:
        response = client.post(f"/api/{route}", json={**GAME, "agent": name})
        assert response.status_code == 400
        assert response.text.startswith(f"unknown {kind}")
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "board.example"}, 403),
        ({"Host": "localhost.example", "Origin": "http://localhost.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://board.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/view", json=GAME, headers=headers).status_code == status


def test_a_server_for_all_addresses_takes_numbers_as_host_but_no_names():
    with connected(host="0.0.0.0") as client:
        statuses = [client.get("/", headers={"Host": host}).status_code for host in ("192.0.2.1:9", "board.example")]
    assert statuses == [200, 403]


MALFORMED = [
    ("view", {"content": b"{"}, 400, "no JSON object"),
    ("view", {"content": b"\xff"}, 400, "no JSON object"),
    ("view", {"content": b"[" * 100_000}, 400, "no JSON object"),
    ("view", {"json": []}, 400, "no JSON object"),
    ("view", {"json": {}}, 400, "game: Expected `str`, got `null`"),
    ("view", {"content": b" " * 1_000_001}, 413, "Too Large"),
    ("view", {"json": {**GAME, "moves": "b1E"}}, 400, "moves: Expected `array`"),
    ("view", {"json": {**GAME, "moves": [5]}}, 400, "moves: Expected `str`, got `int`"),
    ("view", {"json": {**GAME, "moves": ["b1E", "b1N"]}}, 400, "b1N is illegal: b1 is occupied"),
    ("view", {"json": {**GAME, "moves": ["b1E"] * 10_001}}, 400, "from 0 to 10,000"),
    ("view", {"json": {**FINISHED, "end": "truncated"}}, 400, "the moves finish the game"),
    ("draft", {"json": {**GAME, "options": {"board": ["2x2"]}}}, 400, "options: Expected `str`, got `array`"),
    ("draft", {"json": {**GAME, "options": {"name": "x"}}}, 400, "unknown turning_points option 'name'"),
    ("draft", {"json": {**GAME, "options": {"board": "99x99"}}}, 400, "at most 26 files"),
    ("act", {"json": {**FINISHED, "agent": "random"}}, 400, "already over"),
    ("exact_value", {"json": {**GAME, "options": {"board": "2x2", "players": "4"}}}, 400, "for two players"),
    ("upload?name=mine.txt", {"content": b"game: turning_points\nmoves: z"}, 400, "mine.txt, line 2, move 1"),
    ("upload?name=mine.txt", {"content": b"hello"}, 400, "mine.txt, line 1"),
    ("pick", {"json": {"file": "/etc/passwd", "name": "x", "number": 1}}, 410, "load it again"),
    ("view", {"json": {**GAME, "agents": ["one"]}}, 400, "one for each seat"),
    ("view", {"json": {**GAME, "opening": 2}}, 400, "opening must be"),
    ("policy", {"json": {**GAME, "agent": "random"}}, 400, "unknown network 'random'"),
    ("review", {"json": {**GAME, "options": {"board": "2x2", "players": "4"}}}, 400, "two players"),
    ("puzzle", {"json": {**GAME, "turns": 1}}, 400, "has no puzzle"),
    ("puzzle", {"json": {"game": "house_of_doors", "options": {}, "turns": 10}}, 400, "no puzzle of 10 turns"),
    ("slip", {"json": {**GAME, "turns": "1"}}, 400, "turns: Expected `int`"),
    ("view", {"json": {**FINISHED, "moves": [*FINISHED["moves"], "a1N"]}}, 400, "already over"),
    ("nothing", {"json": GAME}, 404, "Not Found"),
]


@pytest.mark.parametrize(("route", "body", "status", "cause"), MALFORMED, ids=[case[3] for case in MALFORMED])
def test_a_malformed_request_gets_its_cause_and_the_game_goes_on(client, route, body, status, cause):
    response = client.post(f"/api/{route}", **body)
    assert response.status_code == status
    assert cause in response.text
    assert client.post("/api/view", json=GAME).json()["position"] == "b1E"


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["board", "version", ""]), inner),
    max_leaves=3,
)


ROUTES = [
    "draft",
    "describe",
    "view",
    "how_to_play",
    "act",
    "exact_value",
    "policy",
    "values",
    "review",
    "puzzle",
    "pick",
]
ROUTES += ["games", "slip", "survey"]
FIELDS = [*GAME, "end", "animate", "agent", "agents", "names", "opening", "turns", "file", "name", "number"]
FIELDS += ["loser", "page", "numbers", "search"]


@given(st.sampled_from(ROUTES), st.sampled_from(FIELDS), values)
def test_no_value_of_any_field_breaks_the_server(client, route, field, value):
    file = client.post("/api/upload?name=x", content=b"game: turning_points\nboard: 2x1").json()["id"]
    question = {**GAME, "agent": "random", "file": file, "name": "x", "number": 1, "numbers": [1], "turns": 1}
    question[field] = value
    assert client.post(f"/api/{route}", json=question).status_code in (200, 400, 410)


def test_a_networks_values_are_in_the_rewards_that_it_was_trained_on(client):
    game = {**GAME, "moves": ["a1S", "d4S", "b2S"], "agent": "baseline"}
    win, margin = (
        client.post("/api/values", json={**game, "options": {"board": "4x4", "reward": reward}}).json()
        for reward in ("win", "margin")
    )
    assert win["values"] == margin["values"]
    assert [len(row) for row in win["values"]] == [2] * 4
    assert (win["note"], margin["note"]) == ("Trained with reward=margin.", "")


def test_a_review_leaves_out_the_opening_and_says_who_was_lost_before_choosing(client):
    game = {**GAME, "options": {"board": "2x1"}, "moves": ["a1N", "b1N"]}  # a1N gives seat 1 an arrow, and the win
    chosen, drawn = (client.post("/api/review", json={**game, "opening": count}).json() for count in (0, 1))
    assert (list(chosen["blunders"]), chosen["lost"], chosen["judged"]) == (["0"], [], 2)
    assert (drawn["blunders"], drawn["lost"], drawn["judged"]) == ({}, [0], 1)


def test_a_file_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("quarterturn.viewer.server.MAX_BYTES", 100)
    with connected() as client:
        assert client.post("/api/upload?name=f", content=b"#" * 101).status_code == 413


def test_a_free_port_is_the_same_at_every_start_unless_it_is_taken(monkeypatch):
    from quarterturn.viewer import server

    with socket.create_server(("127.0.0.1", 0)) as spare:
        usual = spare.getsockname()[1]
    monkeypatch.setattr(server, "USUAL_PORTS", [usual])
    for _ in range(2):
        with server.listen("127.0.0.1", 0) as first, server.listen("127.0.0.1", 0) as second:
            assert first.getsockname()[1] == usual != second.getsockname()[1]


def test_it_answers_while_agents_think_and_limits_how_many_do():
    from quarterturn.viewer.server import MAX_SEARCHES

    policy = SlowPolicy()
    with connected(slow=policy) as client, ThreadPoolExecutor(MAX_SEARCHES + 1) as pool:
        asked = [pool.submit(client.post, "/api/act", json={**GAME, "agent": "slow"}) for _ in range(MAX_SEARCHES + 1)]
        try:
            assert next(as_completed(asked, 60)).result().status_code == 429
            assert client.post("/api/view", json=GAME).status_code == 200
        finally:
            policy.go_on.set()
        assert sorted(job.result().status_code for job in asked) == [200] * MAX_SEARCHES + [429]
        assert client.post("/api/act", json={**GAME, "agent": "slow"}).status_code == 200
