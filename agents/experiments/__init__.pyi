from .entries import load_entry as load_entry
from .entries import setting_names as setting_names
from .scores import Scorer as Scorer
from .scores import gap as gap
from .scores import regret as regret
from .spreadsheets import write_csv as write_csv
from .summaries import summarize as summarize
from .sweeps import sweep as sweep
