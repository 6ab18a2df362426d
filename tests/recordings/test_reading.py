import pandas as pd
import pytest

from gridworld_agents.recordings import read_episodes

HEADER = "episode,state,action,reward,next_state,terminated\n"
LOG = HEADER + "1,2,1,-0.04,3,False\n1,3,0,1,3,True\n2,8,3,-0.04,8,False\n"
ROWS = [[1, 2, 1, -0.04, 3, False], [1, 3, 0, 1, 3, True], [2, 8, 3, -0.04, 8, False]]


def rows(episodes, env="4x3"):
    return read_episodes(episodes, env).astype(object).replace({pd.NA: None}).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "\ufeff" + LOG.replace("\n", "\r\n").rstrip(),
        LOG.replace(",", ";").replace(".", ","),
        LOG.replace(",", "\t").replace("-", "−").upper(),
        LOG.replace(",", " , "),
        "Bob's \"log\n\n" + LOG.replace("\n2,", "\n\n,,,,,\n" + HEADER + "2,"),
        "Done,Next State,Reward,Action,State,Episode,Note\n"
        'no,"(4, 3)",-.04,Right,"(3,3)",a,"two\nlines"\n'
        "yes,,+1,N,(4,3),a,\n"
        "0,(1, 1),-4e-2,←,(1, 1),b,x\n",
        "state,action,reward,next_state,terminated\n2,1,-0.04,3,0\n3,0,1,3,1\n8.0,3,-0.04,8,0\n",
        HEADER + "7,2,1,-0.04,3,0\n5,8,3,-0.04,8,0\n7,3,0,1,3,1\n",
    ],
)
def test_logs_as_people_save_them(saved, text):
    assert rows(saved(text)) == ROWS


def test_a_frame_reads_as_its_file_does():
    frame = pd.DataFrame(ROWS, columns=HEADER.strip().split(","))
    assert rows(frame) == ROWS
    assert rows(frame.assign(state=[(3, 3), (4, 3), (1, 1)], action=["right", "up", 3])) == ROWS
    with pytest.raises(ValueError, match="row 1: the reward is missing"):
        read_episodes(frame.assign(reward=[0, float("nan"), 0]))


@pytest.mark.parametrize(
    "text",
    [
        "(3, 3) -0.5, (4, 3) +1",
        "\ufeff# notes\r\n\r\nEpisode 1: (3,3)−.5→(4,3)1.  # won\r\n",
        "1. (3, 3): -0,5; (4, 3): 1",
        "(3 3) -0.5 -> (4 3) exit 1,",
    ],
)
def test_the_last_item_of_the_notation_is_the_exits_own_step(saved, text):
    assert rows(saved(text)) == [[1, 2, None, -0.5, 3, False], [1, 3, None, 1, 3, True]]


def test_the_notation_may_name_actions(saved):
    assert [row[2] for row in rows(saved("(3, 2) up -1, (3, 3) → -1, (4, 3) 1"))] == [0, 1, None]


def test_gymnasium_grids_keep_their_own_action_order(saved):
    text = HEADER + "1,(1, 4),down,0,(1, 3),false"
    assert rows(saved(text), "FrozenLake-v1") == [[1, 0, 1, 0, 4, False]]


def test_a_truncated_column_ends_an_episode(saved):
    text = "state,reward,next_state,terminated,truncated\n8,0,8,0,0\n8,0,8,0,1\n8,0,8,0,0\n"
    assert [row[0] for row in rows(saved(text))] == [1, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no episodes"),
        (HEADER, "holds no steps"),
        ("state,action,reward\n1,1,1", "no column next_state"),
        ("state,action,reward,next_state\n1,1,1,2", "no column terminated"),
        (LOG.removeprefix(HEADER), "has no header"),
        ("(1,1),up,-1,(1,2),no\n(1,2),up,-1,(1,3),no", "has no header"),
        (HEADER.replace("action", "state") + "1,1,1,1,1,1", "2 columns for state"),
        (LOG + "\n3,12,0,0,8,0", "line 6: the state '12' must be an index from 0 to 11"),
        (LOG + "3,-1,0,0,8,0", "line 5: the state '-1'"),
        (LOG + "3,8,0,0,5,0", "line 5: the next_state '5' is a wall"),
        (LOG + "3,8,0,0,,0", "line 5: the next_state is missing"),
        (LOG + "3,8,4,0,8,0", "line 5: the action '4' must be .* up, right, down, left"),
        (LOG + "3,8,0,nan,8,0", "line 5: the reward 'nan' must be a finite number"),
        (LOG + '3,8,0,"1,000",8,0', "line 5: .* may be thousands"),
        (LOG + "3,8,0,0,8,maybe", "line 5: the terminated 'maybe'"),
        (LOG + ",8,0,0,8,0", "line 5: the episode is missing"),
        (LOG + "3,8,0", "line 5: .* is missing"),
        ("title\n" + LOG + "3,8,0,0,8,0,0", "line 6"),
        (LOG + "2,9,0,0,9,0", r"line 5: the state is \(2, 1\), but .* led to \(1, 1\)"),
        (HEADER.strip() + ',note\n1,8,0,0,8,0,"a\nb"\n1,8,9,0,8,0,', "line 4: the action '9'"),
        ("\n(1, 1) -1, (5, 3) 1", r"line 2: \(5, 3\) is off the map: x is 1 to 4"),
        ("(1, 1), (4, 3) 1", "line 1: the reward is missing"),
        ("(1, 1) jump -1, (4, 3) 1", "line 1: the action 'jump'"),
        ("(1, 1) -1, (1, 2) -1,\n(4, 3) 1", "line 1: the episode goes on past the line"),
        ("(1, 1) -1, 1, 2) -1, (4, 3) 1", "line 1: the reward"),
        ("My episodes\n(4, 3) 1", "line 1: cannot read 'My episodes'"),
    ],
)
def test_errors_give_the_line(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_episodes(saved(text))


def test_other_encodings_are_named(saved):
    with pytest.raises(ValueError, match="not UTF-8"):
        read_episodes(saved(LOG, "utf-16"))


def test_an_episode_that_ends_away_from_an_exit_is_pointed_out(saved):
    with pytest.warns(UserWarning, match=r"line 1: the episode ends in \(1, 2\)"):
        assert rows(saved("(1, 1) -1, (1, 2) 5"))[-1] == [1, 4, None, 5, 4, True]


@pytest.mark.parametrize("reward", ["-1,200.5", "-1.200,5", "−1\u00a0200,5", "-1.2005e3"])
def test_thousands_are_read_where_they_are_beyond_doubt(saved, reward):
    assert rows(saved(f'{HEADER}1,8,0,"{reward}",8,0'))[0][3] == -1200.5
