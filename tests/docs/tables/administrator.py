"""The made tables of the pages on the live service."""

from offblock.live.metrics import Metrics
from offblock.readers.messages.aidx_codes import SECOND_CHOICE_TIMES, TIMES
from tests.docs.tables import markdown_table


def metrics():
    own = (metric for metric in Metrics().registry.collect() if metric.name.startswith("offblock_"))
    rows = ((f"`{each.name}{'_total' if each.type == 'counter' else ''}`", each.documentation) for each in own)
    return markdown_table(("Metric", "Holds"), rows)


def aidx_times():
    rows = [(f"`{qualifier}`", f"`{kind}`", f"`{field}`") for (qualifier, kind), field in TIMES.items()]
    for (qualifier, kind), field in SECOND_CHOICE_TIMES.items():
        rows.append((f"`{qualifier}`", f"`{kind}`", f"`{field}`, if nothing else gives it"))
    return markdown_table(("`OperationQualifier`", "`TimeType`", "Sets"), rows)


TABLES = {"metrics": metrics, "aidx_times": aidx_times}
