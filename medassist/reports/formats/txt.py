"""Plain text."""

from medassist.reports.document import TITLE, Document


def write(document: Document) -> bytes:
    details = [*document.patient_details, *document.study_details, ("Status", document.status)]
    width = max(len(label) for label, _ in details) + 2
    blocks = [
        "\n".join(filter(None, (document.institution, *document.address))),
        TITLE.upper(),
        "\n".join(f"{label + ':':<{width}}{value}" for label, value in details),
        *(f"{section.title.upper()}\n{section.text}" for section in document.sections),
        document.signed,
        *document.notices,
    ]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()
