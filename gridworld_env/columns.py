"""The columns of logs, lists of transitions, policies and tables of values, by their headings."""

import re
from collections.abc import Sequence

SPELLINGS = {
    "state": (
        "state stateid s st s0 from fromstate statefrom source sourcestate src origin start "
        "startstate current currentstate thisstate oldstate prevstate previousstate obs "
        "observation idstatefrom statet initialstate"
    ),
    "action": (
        "action actionid a at act move decision choice control u idaction actiont actiontaken"
    ),
    "next_state": (
        "nextstate next nexts snext statenext ns sp s' s'' sprime stateprime state' s1 s2 st1 "
        "statet1 state2 to tostate stateto target targetstate dest destination dst endstate "
        "destinationstate newstate successor successorstate resultingstate resultstate nextobs "
        "nextobservation idstateto finalstate nextstateid"
    ),
    "probability": (
        "probability p pr prob proba transitionprobability transitionprob transprob "
        "likelihood ps'sa pspsa tsas' psas' ps'rsa"
    ),
    "reward": "reward r rt rt1 rew payoff immediatereward expectedreward meanreward rsas' rsa rs",
    "terminated": (
        "terminated termination done terminal terminates isterminal isdone ends ended end final "
        "isfinal isterminated terminalstate absorbing"
    ),
    "reward_noise": "rewardnoise noise rewardstd rewardsd std sd sigma",
    "cost": "cost",
    "episode": "episode episodeid ep",
    "step": "step timestep t time index",
    "truncated": "truncated truncation timeout",
    "next_action": "nextaction",
    "chance": "chance actionprob actionprobability propensity",
    "scouted": "scouted",
    "value": "value q v qvalue vvalue uvalue qsa vs us",
}
_ROLES = {word: role for role, words in SPELLINGS.items() for word in words.split()}


def word(heading: str) -> str:
    """A heading without its case, spaces and punctuation, apart from a prime."""
    primed = re.sub("[\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}`]", "'", heading.casefold())
    return "sp" if primed.strip() == "s_" else re.sub(r"[^\w']|_", "", primed)


def role(heading: str) -> str | None:
    """The key of `SPELLINGS` that a heading means, in the singular or the plural."""
    if heading.strip() == "T":  # The book's T(s, a, s'). In lower case, it is a log's time.
        return "probability"
    spelt = word(heading)
    return _ROLES.get(spelt) or _ROLES.get(re.sub("(?<=...)s$", "", re.sub("ies$", "y", spelt)))


def places(
    headings: Sequence[str], roles: Sequence[str | None], wanted: Sequence[str]
) -> dict[str, int]:
    """Where the column is for each of the `wanted` roles that has one."""
    for name in wanted:
        alike = [repr(each) for each, meant in zip(headings, roles, strict=True) if meant == name]
        if len(alike) > 1:
            raise ValueError(
                f"there are {len(alike)} columns for {name}, {' and '.join(alike)}; keep one"
            )
    return {name: roles.index(name) for name in wanted if name in roles}
