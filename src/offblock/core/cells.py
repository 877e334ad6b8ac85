"""How a value reads in a table for people."""

import math
from datetime import datetime


def cell_text(value: object) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() if math.isnan(value):
            return "–"
        case float():
            return f"{value:,.{3 if abs(value) < 1 else 2 if abs(value) < 100 else 0}f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M %Z}".strip()
        case list():
            return ", ".join(map(cell_text, value))
    return str(value)
