"""What a sentence says that one study's images cannot show."""

from medassist.findings.phrases import words

_UNSEEN = {
    "a redaction": words(r"x{4,}"),
    "an earlier exam or a change over time": words(
        r"stable|stability|unchanged|prior|previous(?:ly)?|interval|again|persist\w*|re-?demonstrat\w+"
        r"|new(?:ly)?"
        r"|compar\w+|since|remains?|continu\w+|improv\w+|worse\w*|resol(?:v\w+|ution)|progress\w+|similar|now"
        r"|no (?:\w+ )?change|changed|(?:in|de)creasing|developed|removed|removal|recurren\w+|earlier"
    ),
    "a history": words(
        r"history|known|status post|s/p|post-?op\w*|post-?surgical|clinical(?:ly)?|patient'?s?|years?[- ]old"
    ),
    "a measurement": words(r"\d+(?:\.\d+)? ?(?:mm|cm|%)|(?:milli|centi)met(?:er|re)s?|measur\w+"),
    "another kind of exam": words(r"ct|mri?|pet|ultrasound|tomograph\w+|scan|echocardiogra\w+"),
}


def unseen_in_image(sentence: str) -> list[str]:
    text = sentence.lower()
    return [reason for reason, pattern in _UNSEEN.items() if pattern.search(text)]
