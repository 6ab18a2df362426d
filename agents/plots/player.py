"""A player for frames, in HTML that needs no other file and no network."""

import base64
import html
from collections.abc import Iterable

# Each player finds its own parts from the element that was used, so a notebook can hold several.
SHOW = (
    "this.parentNode.querySelectorAll('img')"
    ".forEach((frame, n) => frame.style.display = n == this.value ? 'inline' : 'none')"
)
PLAY = (
    "const s = this.nextElementSibling, go = n => {{ s.value = n; s.oninput() }}, "
    "stop = () => {{ this.timer = clearInterval(this.timer); this.textContent = 'Play' }}; "
    "if (this.timer) return stop(); if (s.value == s.max) go(0); this.textContent = 'Pause'; "
    "this.timer = setInterval(() => {{ go(+s.value + 1); if (s.value == s.max) stop() }}, {delay})"
)


def player(title: str, pngs: Iterable[bytes], fps: int, height: str) -> str:
    """The first frame, at most `height` high, above a button and a slider."""
    frames = [
        f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
        f'alt="{html.escape(title)}" style="max-width: 100%; max-height: {height}; '
        f'display: {"none" if number else "inline"}">\n'
        for number, png in enumerate(pngs)
    ]
    return (
        f'<div style="text-align: center">\n{"".join(frames)}<br>\n'
        f'<button style="font: inherit; width: 5em" onclick="{PLAY.format(delay=1000 // fps)}">'
        "Play</button>\n"
        f'<input type="range" aria-label="Frame" max="{len(frames) - 1}" value="0" '
        f'style="width: 50%; vertical-align: middle" oninput="{SHOW}">\n</div>\n'
    )


def page(title: str, body: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f"<title>{html.escape(title)}</title>\n</head>\n"
        f'<body style="font: 1.2rem sans-serif">\n{body}</body>\n</html>\n'
    )
