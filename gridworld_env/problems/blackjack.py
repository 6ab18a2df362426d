"""Blackjack from an infinite deck, with no bonus for a natural."""

from collections import defaultdict
from functools import cache
from itertools import product
from typing import Any

from .. import checks
from ..mdp.process import MDP

Hand = tuple[int, bool]  # Its sum, and whether an ace in it counts 11.

DECK = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
EMPTY = (0, False)
BUST = 22


def blackjack(dealer_sticks: int = 17) -> MDP:
    """Hit or stick against the dealer's card (Sutton and Barto, example 5.1)"""
    if not 12 <= checks.whole_number("dealer_sticks", dealer_sticks) <= 21:
        raise ValueError(f"dealer_sticks must be from 12 to 21, not {dealer_sticks}")

    def choices(state: tuple[int, int, bool]) -> dict[str, Any]:
        total, showing, has_ace = state
        stick: defaultdict[Any, float] = defaultdict(float)
        hit: defaultdict[Any, float] = defaultdict(float)
        for (dealers, _), chance in _drawn_to(dealer_sticks, _add(EMPTY, showing)).items():
            reward = 1 if dealers == BUST else (total > dealers) - (total < dealers)
            stick[state, reward, True] += chance
        for card, chance in DECK.items():
            new, ace = _add((total, has_ace), card)
            hit[(state, -1, True) if new == BUST else ((new, showing, ace), 0, False)] += chance
        return {
            action: [(min(chance, 1), *outcome) for outcome, chance in outcomes.items()]
            for action, outcomes in {"stick": stick, "hit": hit}.items()
        }

    # Below 12 no card can bust, so the deal goes on to there.
    deal = {
        (total, showing, ace): chance * DECK[showing]
        for (total, ace), chance in _drawn_to(12, EMPTY).items()
        for showing in DECK
    }
    states = product(range(12, 22), DECK, (False, True))
    axes = "player's sum", "dealer's card", "usable ace"
    return MDP.from_table({s: choices(s) for s in states}, start=deal, gamma=1, state_axes=axes)


def _add(hand: Hand, card: int) -> Hand:
    total, has_ace = hand
    lowest = total - 10 * has_ace + card
    if (has_ace or card == 1) and lowest <= 11:
        return lowest + 10, True
    return min(lowest, BUST), False


@cache
def _drawn_to(enough: int, hand: Hand) -> dict[Hand, float]:
    """The chance of each final hand, if cards are drawn until the sum is `enough`."""
    if hand[0] >= enough:
        return {hand: 1.0}
    finals: defaultdict[Hand, float] = defaultdict(float)
    for card, chance in DECK.items():
        for final, then in _drawn_to(enough, _add(hand, card)).items():
            finals[final] += chance * then
    return finals
