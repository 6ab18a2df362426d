"""Says how to install the libraries that host the page."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def needing_extra() -> Iterator[None]:
    """Goes around the imports of what only the extra `lab` installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'the lab needs {error.name}; in the project\'s folder, run: pip install ".[lab]"',
            name=error.name,
        ) from None
