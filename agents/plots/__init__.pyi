from .files import check_path as check_path
from .files import save as save
from .grids import solution_png as solution_png
from .grids import values as values
from .layout import Layout as Layout
from .layout import grid_layout as grid_layout
