"""Lists of transitions as people save them, and files of other kinds."""

import pytest

from gridworld_env import MDP, World, as_mdp, make_env
from gridworld_env.inspection import time_limit
from gridworld_env.sources import LogFileError

HEADER = "state,action,next_state,probability,reward\n"
ROWS = "home,wait,home,1,-1\nhome,go,away,0.75,-3\nhome,go,home,0.25,-1.5\naway,wait,end,1,2\n"
CLEAN = HEADER + ROWS
SAME_AS_CLEAN = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "markdown": (HEADER + "---,---,---,---,---\n" + ROWS).replace(",", " | "),
    "titles and notes": "State, action and reward\n\n" + CLEAN + ",,,,\nSaved on Monday\n",
    "joined": CLEAN.replace("away,wait", HEADER + "away,wait"),
    "fractions": CLEAN.replace("0.75", "3/4").replace("0.25", "25%"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "words": "From State,Action,To State,Prob.,Rewards\n" + ROWS,
    "letters": "s,a,s',T,R\n" + ROWS,
    "the book's": "s,a,s',p(s'|s,a),r(s,a,s')\n" + ROWS,
    "numbered": "s1,a,s2,p,r\n" + ROWS,
    "ends": "start,action,end,p,r\n" + ROWS,
    "costs": "s,a,sp,p,cost\n" + ROWS.replace("-", "").replace(",2", ",-2"),
    "an index": "," + HEADER + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split())),
    "flags": HEADER.replace("\n", ",Done\n") + ROWS.replace("2\n", "2,TRUE\n"),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="t.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_variants_give_the_clean_problem(text, saved):
    mdp = as_mdp(saved(text))
    assert (mdp.state_names, mdp.action_names) == (("home", "away", "end"), ("wait", "go"))
    assert mdp.P == {
        0: {0: [(1, 0, -1, False)], 1: [(0.75, 1, -3, False), (0.25, 0, -1.5, False)]},
        1: {0: [(1, 2, 2, True)], 1: []},
        2: {0: [], 1: []},
    }


def test_a_file_takes_settings_and_has_a_time_limit(saved):
    env = make_env(str(saved(CLEAN)), gamma=0.5, start="away")
    assert (env.reset()[0], as_mdp(env).gamma, time_limit(env)) == (1, 0.5, 200)


def test_numbers_and_cells_are_names_and_rounding_is_undone(saved):
    rows = "10,-1,2.0,0.33,0\n10,-1,10,0.33,0\n10,-1,(1, 2),0.33,0\n(1,2),1,007,1,0\n"
    mdp = MDP.from_file(saved(HEADER + rows))
    assert (mdp.state_names, mdp.action_names) == ((2, 10, (1, 2), "007"), (-1, 1))
    assert mdp.probabilities == pytest.approx([1 / 3] * 3 + [1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.75", "0.74"), "action 'go' in state 'home' sum to 0.99"),
        (CLEAN.replace("0.75", "75"), "line 3: the probability '75' must be from 0 to 1"),
        (CLEAN.replace("-1.5", "-1,5"), "line 4: there are 6 values for 5 columns"),
        (CLEAN.replace("home,wait", "#REF!,wait"), "line 2: the state '#REF!' stands for"),
        (CLEAN.replace("-3", ""), "line 3: the reward is missing"),
        (CLEAN.replace("home,go,home", ",go,home"), "line 4: the state is missing"),
        (CLEAN.replace(",away", ",Away"), "line 3: 'Away' may be 'away'"),
        (CLEAN.replace("home,wait", "home.,wait"), "'home' may be 'home.'"),
        (CLEAN.replace(",", ";").replace("-3", "-3.000"), "'-3.000' may be thousands"),
        (CLEAN.replace("reward", "gain"), "no column is named reward"),
        (CLEAN.replace("action", "verb"), "no column is named action"),
        ("s,a,sp,p,r,over\na,x,a,1,0,no\na,y,a,1,0,yes", "'over' is true or false"),
        (HEADER, "no transitions"),
        (ROWS, "lacks a header"),
        ("0,0,1,1,-1\n1,0,1,1,0", "lacks a header"),
        ("discount: 0.9\nstates: 2\nactions: 1\nobservations: 2\n", "this is a POMDP"),
        ("discount: 0.9\nstates: 2\nactions: 1\n", "Cassandra's format"),
    ],
)
def test_faults_are_named(text, message, saved):
    with pytest.raises(ValueError, match=f"t.csv: .*{message}"):
        make_env(saved(text))


@pytest.mark.parametrize("read", [make_env, World.from_file, MDP.from_file])
@pytest.mark.parametrize(
    "text",
    [
        "s,a,r,sp\n1,1,0,2\n",
        "State;Action;Reward;NextState\nlow;charge;0;high\n",
        "episode,state,action,chance,reward,next_state\n0,1,1,1,0,2\n",
        "(1,1) -0.04 → (1,2) -0.04 → (1,3) +1\n",
    ],
)
def test_a_log_is_named_for_what_it_is(read, text, saved):
    with pytest.raises(LogFileError, match=r"log\.txt: this is a log"):
        read(saved(text, "log.txt"))


def test_a_map_is_not_taken_for_a_table_nor_a_table_for_a_map(saved):
    legend = dict.fromkeys("ART", "#")
    assert make_env(saved("S,A,R,T\n.,.,.,G"), legend=legend).unwrapped.world.width == 4
    with pytest.raises(ValueError, match="a list of transitions, not a map"):
        World.from_file(saved(CLEAN))


def test_a_frames_missing_name_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        MDP.from_columns(["a", "a"], ["x", "y"], ["a", float("nan")], [1, 1], [0, 1])
