"""The same answers as `textbook.py`, much sooner, and also where its loops never settle.

A solve passes through `problem`, `loops`, `ordering` and `table`, and then `iteration`.
"""
