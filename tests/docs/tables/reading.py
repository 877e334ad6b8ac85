import polars as pl

from offblock.ops.fields import FIELDS, OWN_COLUMN, TASK_TIME, TIME, Kind
from tests.docs.tables import markdown_table

_HOLDS = {
    Kind.NAME: "As given",
    Kind.PLAN: "The plan",
    Kind.ESTIMATE: "Nothing",
    Kind.OUTCOME: "The last value",
}
_ELSEWHERE = {TASK_TIME: "See `tasks`", OWN_COLUMN: "See `own_columns`"}
_TYPES = {TIME: "time", pl.Boolean: "flag", pl.String: "text"}


def fields():
    """A row for the fields that are kept and known in the same way."""
    groups = {}
    for name, field in (FIELDS | {"<task>_start, <task>_end": TASK_TIME, "own:<name>": OWN_COLUMN}).items():
        line = f"`{name}` ({_TYPES.get(field.type, 'number')}): {field.meaning}"
        groups.setdefault((_ELSEWHERE.get(field, _HOLDS[field.kind]), field.known.value), []).append(line)
    rows = ((" <br>".join(lines), *group) for group, lines in groups.items())
    return markdown_table(("Fields", "`flights` holds", "Known"), rows)


TABLES = {"fields": fields}
