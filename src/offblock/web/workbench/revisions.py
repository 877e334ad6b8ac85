"""A recovery that is asked again, with some of its actions locked or rejected."""

import re
from typing import Any

from offblock.core.errors import OffblockError

_DECIDED = re.compile(r"([lf])(\d{1,4})")


def revision_of(earlier: dict[str, Any], decided: str) -> dict[str, Any]:
    """The plan to revise, and all the decisions so far. `decided` names actions of the `earlier` answer, as "l0f12"."""
    actions = earlier.get("actions", [])
    decisions = {decision["words"]: decision for decision in earlier.get("decisions", [])}
    for letter, place in _DECIDED.findall(decided):
        decision = actions[int(place)]["lock" if letter == "l" else "forbid"] if int(place) < len(actions) else None
        if decision is None:
            raise OffblockError("workbench.bad_request")
        decisions[decision["words"]] = decision
    return {"plan": earlier.get("plan"), "decisions": list(decisions.values())}
