"""Which findings are readings of one abnormality, and so share one statement."""

from collections.abc import Sequence

from medassist.analysis import Finding

# The first of each that is called leads, and the rest are named in this order.
_FAMILIES = (
    ("opacity", "atelectasis", "consolidation", "airspace disease", "scarring", "mass", "nodule"),
    ("vascular congestion", "pulmonary edema"),
    ("hyperinflation", "emphysema"),
)
# When the model is sure of one of these, it is too important to be one reading among several.
_STAND_ALONE = ("mass", "nodule")


def abnormalities(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The findings that are called, in their order. Each list is a finding, then what else it may be."""
    called = {finding.name: [finding] for finding in findings if finding.present}
    for family in _FAMILIES:
        leaders: list[Finding] = []
        for finding in [called[name][0] for name in family if name in called]:
            if leader := next((each for each in leaders if _may_be(each, finding)), None):
                called[leader.name] += called.pop(finding.name)
            else:
                leaders.append(finding)
    return list(called.values())


def _may_be(leader: Finding, other: Finding) -> bool:
    """What the clinician set is neither hedged nor added to."""
    if leader.overridden or other.overridden or not _same_place(leader, other):
        return False
    if leader.name == "opacity":
        return other.status == "uncertain" or other.name not in _STAND_ALONE
    return leader.status == other.status == "uncertain"


def _same_place(leader: Finding, other: Finding) -> bool:
    sides_agree = other.side in (None, leader.side) or leader.side in (None, "bilateral")
    zones_agree = None in (leader.zone, other.zone) or {leader.zone, other.zone} != {"upper", "lower"}
    return sides_agree and zones_agree
