"""How reports word each finding, its absence and its qualifiers. Patterns match lower-cased text."""

import re


def words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_HEART = r"(?:heart|cardiac|cardio ?mediastinal|cardiopericardial)"
_HEART_OUTLINE = rf"{_HEART}(?: (?:size|silhouettes?|shadow|contours?))?"
_DIAPHRAGM = r"(?:hemi-?)?diaphragms?"
_AORTA = r"aort(?:a|ic)"
_LINK = (
    r"(?: (?:is|are|remains?|appears?|again|still|now|has|size|in|stable|stably|and|to|be|not|xxxx|at|least"
    r"|mild|moderate|\w+ly|borderline|somewhat|quite))*"
)

NAMINGS = {
    name: words(pattern)
    for name, pattern in {
        "catheter": r"catheters?|picc|central (?:venous )?line|(?:medi|chest )port|port-?a-?cath",
        "implanted device": r"implanted devices?|pacemaker|pacer|defibrillator|a?icd|generator",
        "sternotomy wires": r"sternotomy(?: wires?)?|sternal (?:wires?|sutures?)",
        "cardiomegaly": (
            rf"cardiomegaly|{_HEART_OUTLINE}{_LINK} (?:enlarged|large)|(?:cardiac|heart) enlargement"
            rf"|(?:enlarged|enlargement of(?: the)?) {_HEART_OUTLINE}|borderline heart size"
            rf"|heart size{_LINK} borderline"
        ),
        "tortuous aorta": (
            rf"(?:tortuous|tortuosity|unfolded|unfolding|ectatic|ectasia),?(?: \w+){{0,4}}? {_AORTA}"
            rf"|{_AORTA}(?: \w+){{0,4}}? (?:tortuous|tortuosity|unfolded|ectatic|ectasia)"
        ),
        "aortic atherosclerosis": (
            r"(?:aortic )?atherosclero\w+|aortic(?: \w+)? calcifications?"
            rf"|calcifi\w+(?: (?:of|in|the|thoracic))* {_AORTA}"
        ),
        "hiatal hernia": r"hiat(?:al|us) hernia",
        "low lung volumes": (
            r"(?:low|decreased|diminished|reduced) (?:lung )?volumes?|hypo-?(?:inflat|ventilat|expan)\w+"
            rf"|lung volumes{_LINK} (?:low|decreased|diminished|reduced)"
        ),
        "hyperinflation": r"hyper-?(?:inflat|expan|aerat)\w+",
        "emphysema": r"(?<!subcutaneous )(?<!surgical )emphysema(?:tous)?|copd",
        "vascular congestion": (
            r"(?:vascular |venous )?congestion|vascular (?:prominence|redistribution|engorgement)"
            r"|cephalization"
        ),
        "pulmonary edema": r"(?:pulmonary |interstitial )?(?<!tissue )o?edema",
        "interstitial prominence": (
            r"interstitial (?:prominence|markings|pattern|changes|(?:lung )?disease)|prominent interstitium"
        ),
        "opacity": r"opacity|opacities|opacifications?",
        "airspace disease": r"air ?-?space (?:disease|process)|infiltrates?|infiltration|pneumonia",
        "consolidation": r"consolidations?|consolidative",
        "atelectasis": r"atelecta\w+|(?:lobe|lobar|lung) collapse|collapse of the(?: \w+){1,2} (?:lobe|lung)",
        "scarring": r"scars?|scarring|fibrosis|fibrotic",
        "granulomatous disease": r"granulomatous(?: disease)?|granulomas?|granulomata",
        "nodule": r"nodules?",
        "mass": r"mass(?! effect)|masses",
        "pleural effusion": (
            r"(?:pleural )?(?<!pericardial )(?<!joint )effusions?|pleural (?:fluid|air or fluid)"
            r"|h[ya]\w+othorax"
        ),
        "pneumothorax": r"(?:hydro|ha?emo)?pneumothora(?:x|ces)|pleural air",
        "pleural thickening": r"pleural thickening|thickening of the(?: \w+)? (?:pleura|fissure)",
        "hemidiaphragm elevation": (
            rf"(?:elevated|elevation of|raised)(?: \w+){{0,3}}? {_DIAPHRAGM}"
            rf"|{_DIAPHRAGM}{_LINK} (?:elevation|elevated)"
        ),
        "degenerative changes": r"degenerative(?: changes?)?|spondylosis|osteophytes?|djd",
        "scoliosis": r"\w*scolio(?:sis|tic)|(?:dextro|levo)-?curvature",
        "fracture": r"fractures?|fractured",
    }.items()
}

_NORMAL = r"(?:normal|unremarkable)"
CLEAR_LUNGS = words(
    r"lungs(?: (?:are|appear|remain|both|grossly))* clear(?! of| except| apart| aside)|clear lungs"
)
# Statements that deny findings without naming them.
NORMAL_STATEMENTS = {
    words(
        rf"{_HEART}(?: (?!not\b|longer\b)\w+,?){{0,9}}? {_NORMAL}|(?<!not ){_NORMAL}(?: sized?)? {_HEART}"
    ): ("cardiomegaly",),
    CLEAR_LUNGS: ("opacity", "airspace disease", "consolidation", "atelectasis", "pulmonary edema"),
    words(rf"(?:vascularity|vasculature)(?: (?:is|are|appears?|within))* {_NORMAL}"): (
        "vascular congestion",
    ),
    words(r"pleural spaces(?: (?:are|appear))? clear"): ("pleural effusion", "pneumothorax"),
}

DENIAL_BEFORE = words(
    r"no(?! (?:\w+ ){0,2}(?:change|increase|decrease|improvement))|not(?! (?:\w+ )?changed)"
    r"|without|neither|nor"
    r"|negative|free of|clear of|absence of|resolved|removal of"
    r"|(?<!partial )(?<!incomplete )(?<!near-complete )(?<!near complete )(?:resolution|clearing) of"
)
DENIAL_AFTER = re.compile(
    r"(?::| (?:is|are|was|were|has|have|been|since|now|completely|xxxx))* "
    r"(?:(?:not|no longer) (?:\w+ly |well )?"
    r"(?:seen|present|identified|visuali[sz]ed|evident|visible|appreciated"
    r"|demonstrated)|absent|none|resolved|cleared|removed)\b"
)
DOUBT_BEFORE = words(
    r"possibl[ey]|probabl[ey]|likely|may|might|could|questionable|question|suspected|suspect|suspicious|suspicion"
    r"|suggest\w*|concern\w*|equivocal|differential|versus|vs|either|favou?r\w*|exclude|rule out"
)
DOUBT_AFTER = re.compile(
    r"(?: (?:is|are))? (?:(?:can ?not|not)(?: \w+){0,2} (?:excluded|ruled out)|suspected|possible|questioned"
    r"|may be present|versus|vs)\b"
)
CANNOT_EXCLUDE = words(r"(?:can ?not|not|difficult to)(?: \w+)? (?:exclude|rule out)")
# What is only looked for, or might be missed, is neither asserted nor denied.
HYPOTHETICAL = words(
    r"evaluat\w+ (?:for|of)|if|history of|to (?:ensure|confirm|allow)|(?<!difficult )to exclude"
)
CLAUSE_BREAK = re.compile(
    r";|\b(?:but|however|although|though|except|apart from|aside from|other than|otherwise|which)\b"
    r"|(?:,|\band) (?=there (?:is|are)|the \w+(?: \w+)? (?:is|are)\b)"
    r"|, (?=with\b|findings\b)|(?<=tube) (?=with\b)"
)

QUALIFIER_WORDS = {
    "side": {
        "bilateral": words(
            r"bilateral(?:ly)?|bibasilar|bibasal|biapical|both|bases|left and right|right and left"
        ),
        "left": words(r"left|lingula\w*"),
        "right": words(r"right"),
    },
    "zone": {
        "upper": words(r"upper|(?:bi)?apical|apex|apices"),
        "middle": words(r"middle|mid|midlung|lingula\w*"),
        "lower": words(r"lower|(?:bi)?bas(?:ilar|al)|bases?"),
    },
    "severity": {
        "mild": words(r"mild(?:ly)?|minimal(?:ly)?|slight(?:ly)?|borderline"),
        "moderate": words(r"moderate(?:ly)?"),
        "severe": words(r"severe(?:ly)?|marked(?:ly)?|extensive|advanced"),
        "small": words(r"small|tiny|trace"),
        "large": words(r"large|massive|huge"),
    },
}
