"""Single values, as people and spreadsheets spell them.

An error's message is the end of a sentence; whoever knows the line and the column begins it.
"""

import math
import re
import unicodedata

from gridworld_env.mdp.fields import NUMBER
from gridworld_env.mdp.names import DASHES

WHOLE = re.compile(r"\+?(\d+)(?:\.0+)?", re.ASCII)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Marks between thousands are beyond doubt when they are followed by another kind of mark.
GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[,.' ])\d{3}(?:(?P=mark)\d{3})*(?!(?P=mark))[.,]\d+"
)
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def whole(text: str) -> int | None:
    """The whole number in `text`, if it is one."""
    match = WHOLE.fullmatch(text)
    return int(match[1]) if match else None


def read_reward(text: str) -> float:
    """A finite number, with a decimal point or a decimal comma."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(DASHES)
    if grouped := GROUPED.fullmatch(text):
        text = text.replace(grouped["mark"], "")
    if "," in text and THOUSANDS.fullmatch(text):
        raise ValueError("may be thousands or a decimal; write it without the comma, or add a 0")
    if NUMBER.fullmatch(text) and math.isfinite(reward := float(text.replace(",", "."))):
        return reward
    raise ValueError("must be a finite number, such as -0.04")


def read_flag(text: str) -> bool:
    """True or false."""
    if text.lower() not in FLAGS:
        raise ValueError("must be true or false, or 1 or 0")
    return FLAGS[text.lower()]


def complaint(column: str, text: str, error: ValueError) -> str:
    """The whole sentence about a value that could not be read."""
    shown = repr(text if len(text) <= 30 else text[:30] + "...")
    return f"the {column} {shown} {error}" if text else f"the {column} is missing; it {error}"
