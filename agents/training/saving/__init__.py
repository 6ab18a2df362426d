"""One agent in one `.npz` file, with nothing pickled.

The entry `header` is JSON, and arrays are entries of their own, which it names. It holds the
format, the world, the class and its settings, the `state` that the agent's parts declare, and
the attributes that a user's class keeps as its `own`.
"""
