"""A template of each small table, to fill in. Its headings are taken from its reader's own declaration."""

import polars as pl

from offblock.core.messages import audience, text
from offblock.handling.compliance.milestones import milestone_title
from offblock.handling.compliance.standards import Standards
from offblock.planning.recovery.tables.costs import Costs
from offblock.readers.tables.declared import Column
from offblock.web.workbench.small_tables import SMALL_TABLES

_EXAMPLES = {
    "disruptions": (
        "kind,subject,start,end,value",
        "aircraft_out,N1XA,2024-06-17 07:00,2024-06-17 15:00,",
        "maintenance,N2XA,2024-06-17 23:00,2024-06-18 05:00,ORD",
        "arrival_rate,ORD,2024-06-17 14:00,2024-06-17 18:00,6",
        "closed,SNA,22:00,07:00,",
        "flight_delay,XA12,,,90",
    ),
    "bookings": (
        "booking,flights,date,passengers,fare",
        "B1,XA12,2024-06-17,120,150",
        "B2,XA12 XA34,2024-06-17,8,260",
    ),
    "crews": (
        "duty,flights,date,latest_end,minimum_connection,airport,ready",
        "D1,XA12 XA13 XA34,2024-06-17,2024-06-17 19:30,30,ORD,",
        "R1,,,2024-06-17 22:00,,ORD,2024-06-17 10:00",
    ),
    "stands": (
        "stand,contact,size_code,types,carriers,closed_from,closed_until",
        "101,yes,E,,,,",
        "102,yes,C,,XA XB,,",
        "501,no,C,A320 A321 B738,,22:00,06:00",
    ),
    "neighbours": ("stand,other_stand,type,other_type", "101,102,B77W,A321", "102,501,,"),
    "needs": (
        "resource,anchor,start,minutes,count,remote_stand",
        "tug,offblock,-10,20,1,",
        "fuel truck,sobt,-45,20,1,",
        "loader,inblock,0,25,3,",
        "bus,offblock,-35,25,2,yes",
    ),
    "roster": (
        "resource,count,start,end",
        "tug,4,,",
        "fuel truck,3,05:00,23:00",
        "loader,12,05:00,14:00",
        "loader,9,14:00,23:00",
        "bus,4,05:00,23:00",
    ),
}
"""Our names for the columns, and then made-up rows."""

_IN_CHINESE = {
    "aircraft_out": "飞机停场",
    "maintenance": "维修",
    "arrival_rate": "进港容量",
    "closed": "机场关闭",
    "flight_delay": "航班延误",
    "yes": "是",
    "no": "否",
    "tug": "牵引车",
    "fuel truck": "加油车",
    "loader": "装卸工",
    "bus": "摆渡车",
    "offblock": "撤轮挡",
    "inblock": "上轮挡",
    "sobt": "计划撤轮挡",
    "remote": "远机位",
    "contact": "近机位",
}

_IN_LOCAL_TIME = {"disruptions": ("start", "end"), "crews": ("latest_end", "ready")}
"""These headings say so, and their times then need no setting."""


def template_of(kind: str) -> pl.DataFrame:
    """Example rows under the headings of the present language."""
    table = with_translated_cells(_rows_of(kind))
    headings = {name: _heading(name, SMALL_TABLES[kind].columns[name]) for name in table.columns}
    return table.rename(headings | {name: f"{headings[name]} (LT)" for name in _IN_LOCAL_TIME.get(kind, ())})


def with_translated_cells(table: pl.DataFrame) -> pl.DataFrame:
    """The made-up words of a template or a sample, such as tug, in the present language."""
    return table.with_columns(pl.col(pl.String).replace(_IN_CHINESE)) if audience().language == "zh" else table


def _rows_of(kind: str) -> pl.DataFrame:
    if kind == "standards":
        table = Standards.example().table()
        names = {*table["milestone"], *table["relative_to"]}
        titles = {name: milestone_title(name) for name in names if audience().language != "en"}
        return table.with_columns(pl.col("milestone", "relative_to").replace(titles))
    if kind == "costs":
        defaults = {name: value for name, value in Costs().model_dump().items() if value is not None}
        labels = [text(f"recovery.cost_{name}") for name in defaults]
        return pl.DataFrame({"cost": labels, "value": [*map(str, defaults.values())]})
    return pl.read_csv("\n".join(_EXAMPLES[kind]).encode(), infer_schema=False)


def _heading(ours: str, column: Column) -> str:
    """In English it is our own name. In Chinese it is the first Chinese name that the reader knows."""
    chinese = (name for name in column.names.split("|") if not name.isascii())
    return next(chinese, ours) if audience().language == "zh" else ours
