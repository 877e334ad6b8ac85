"""What a late or stranded passenger costs: care, a hotel, EU261 compensation and refunds.

docs/reference/recovery.md names the sources, and says where this is simpler than the law.
"""

from typing import NamedTuple

from offblock.ops.airports import country_of, distance_km
from offblock.planning.recovery.problem import Charge, DelayCharge
from offblock.planning.recovery.tables.costs import Costs

_MEMBER_STATES = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK"
_PARTS_OF_MEMBER_STATES = "AX GF GP MF MQ RE YT"
_BY_AGREEMENT = "CH IS LI NO"
EU261_COUNTRIES = frozenset(f"{_MEMBER_STATES} {_PARTS_OF_MEMBER_STATES} {_BY_AGREEMENT}".split())
US_COUNTRIES = frozenset(["US", "AS", "GU", "MP", "PR", "VI"])

SHORT_KM = 1500
MEDIUM_KM = 3500
COMPENSATED_FROM_MIN = 180
HALVED_UP_TO_MIN = 240
"""On the longest trips, half of the compensation is due up to this delay."""

CARE_FROM_MIN = {"short": 120, "medium": 180, "long": 240}
USUAL_CARE_FROM_MIN = 180
"""Where no law sets a time for meals."""

US_REFUND_FROM_MIN = 180
US_INTERNATIONAL_REFUND_FROM_MIN = 360


class Entitlements(NamedTuple):
    when_late: tuple[DelayCharge, ...]
    when_stranded: tuple[Charge, ...]


def entitlements(
    origin: str, destination: str, costs: Costs, *, fare: float, is_eu_carrier: bool, is_extraordinary: bool
) -> Entitlements:
    """For one passenger, by the two ends of the whole trip."""
    countries = country_of(origin), country_of(destination)
    leaves_eu, reaches_eu = (country in EU261_COUNTRIES for country in countries)
    has_eu261 = leaves_eu or (reaches_eu and is_eu_carrier)
    has_us_refund = any(country in US_COUNTRIES for country in countries)
    band = _band(origin, destination, is_within_eu=leaves_eu and reaches_eu)
    refund = costs.refund_share * fare

    when_late = [
        _from(CARE_FROM_MIN[band] if has_eu261 else USUAL_CARE_FROM_MIN, "care", costs.meal),
        _from(costs.hotel_after_min, "care", costs.hotel),
    ]
    when_stranded = [Charge("stranded", costs.stranded), Charge("care", costs.meal + costs.hotel)]
    if has_eu261 or has_us_refund:
        when_stranded.append(Charge("refunds", refund))
    if has_eu261 and not is_extraordinary:
        in_euros = {"short": costs.eu261_short, "medium": costs.eu261_medium, "long": costs.eu261_long}[band]
        owed = in_euros * costs.euro * costs.eu261_claim_share
        when_stranded.append(Charge("eu261", owed))
        if band == "long":
            when_late += [
                _from(COMPENSATED_FROM_MIN, "eu261", owed / 2),
                DelayCharge(HALVED_UP_TO_MIN, "eu261", owed / 2),
            ]
        else:
            when_late.append(_from(COMPENSATED_FROM_MIN, "eu261", owed))
    elif has_us_refund:
        is_domestic = all(country in US_COUNTRIES for country in countries)
        when_late.append(
            _from(US_REFUND_FROM_MIN if is_domestic else US_INTERNATIONAL_REFUND_FROM_MIN, "refunds", refund)
        )
    return Entitlements(tuple(charge for charge in when_late if charge.amount), tuple(when_stranded))


def _from(late_min: int, part: str, amount: float) -> DelayCharge:
    """A charge that is due at this delay or more."""
    return DelayCharge(late_min - 1, part, amount)


def _band(origin: str, destination: str, *, is_within_eu: bool) -> str:
    distance = distance_km(origin, destination) or 0
    if distance <= SHORT_KM:
        return "short"
    return "medium" if is_within_eu or distance <= MEDIUM_KM else "long"
