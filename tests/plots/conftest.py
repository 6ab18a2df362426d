import pytest
from matplotlib import pyplot


@pytest.fixture(autouse=True)
def _figures_without_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")
