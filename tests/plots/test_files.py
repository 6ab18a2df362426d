import pytest
from matplotlib import pyplot

from gridworld_agents import plots


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("é $x$.SVG", b"<?xml"), ("_.pdf", b"%PDF")]
)
def test_the_name_chooses_the_format(tmp_path, name, start):
    plots.save(plots.values("4x3", range(12), [0] * 12, title="<script>"), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    assert content.startswith(start)
    assert b"<script>" not in content


def test_a_figure_and_its_axes_save_alike(tmp_path):
    figure, axes = pyplot.subplots(2, 2, figsize=(1, 1))
    for number, drawing in enumerate([figure, axes, axes[0, 0]]):
        plots.save(drawing, tmp_path / f"{number}.png")
    assert len({file.read_bytes() for file in tmp_path.iterdir()}) == 1
    with pytest.raises(TypeError, match="axes or a figure, not None"):
        plots.save(None, tmp_path / "a.png")


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("a.jpg", ValueError, r"a\.jpg.*\.png, \.svg, \.pdf"),
        ("a", ValueError, "must end in"),
        ("missing/a.png", FileNotFoundError, "no folder"),
        ("folder.png", IsADirectoryError, "is a folder"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, name, error, message):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(error, match=message):
        plots.check_path(tmp_path / name)
