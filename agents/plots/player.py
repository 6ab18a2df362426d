"""Matplotlib's HTML player, made to work with no network."""

import html
import re

# The player takes its buttons' icons from a font on the web. These characters stand in for them.
ICONS = {
    "minus": "−",
    "fast-backward": "|◀◀",
    "step-backward": "|◀",
    "play fa-flip-horizontal": "◀",
    "pause": "❚❚",
    "play": "▶",
    "step-forward": "▶|",
    "fast-forward": "▶▶|",
    "plus": "+",
}


def offline(player: str) -> str:
    """The output of `to_jshtml`, without its link to an icon font."""
    for name, characters in ICONS.items():
        player = player.replace(f'<i class="fa fa-{name}"></i>', characters)
    return re.sub(r"<link\b[^>]*>", "", player)


def page(title: str, player: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f"<title>{html.escape(title)}</title>\n</head>\n"
        f'<body style="font-family: sans-serif; text-align: center">{player}</body>\n</html>\n'
    )
