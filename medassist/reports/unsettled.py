"""The urgent findings that a draft passes over, and that the reader answers one by one."""

from medassist.analysis import Analysis
from medassist.findings.vocabulary import VOCABULARY
from medassist.reports.report import Sections
from medassist.reports.verdicts import verdicts

URGENT = 0.6


def unsettled_findings(analysis: Analysis, sections: Sections) -> tuple[str, ...]:
    """Those marked for a look, or denied unassessed, by a line of the model's that the text still has.

    `analysis` holds the reader's verdicts. Their own words in the text settle a finding too.
    """
    unassessed = {
        finding.name
        for finding in analysis.findings
        if finding.status == "not assessed" and VOCABULARY[finding.name].urgency >= URGENT
    }
    own = {"findings": sections.findings, "impression": sections.impression}
    marked: set[str] = set()
    denied: set[str] = set()
    for sentence in analysis.draft.sentences if analysis.draft else ():
        for wording in (sentence.text, *sentence.alternatives):
            if wording in own[sentence.section]:
                own[sentence.section] = own[sentence.section].replace(wording, "\n\n")
                marked.update(sentence.look_for)
                denied.update(unassessed.intersection(sentence.findings))
    answered = {name for text in own.values() for name in verdicts(text)} if denied else set()
    return tuple(sorted(marked | (denied - answered), key=lambda name: -VOCABULARY[name].urgency))
