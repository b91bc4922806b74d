"""A DICOM export's character set. The standard limits characters, but some readers count bytes."""

from pydicom import Dataset
from pydicom.charset import python_encoding

UTF_8 = "ISO_IR 192"
# Latin 1, Latin 2, Cyrillic, Greek, Turkish, Hebrew and Arabic.
_SINGLE_BYTE = [f"ISO_IR {number}" for number in (100, 101, 144, 126, 148, 138, 127)]
_MOST_BYTES = {"AccessionNumber": 16, "PatientID": 64, "PatientName": 64, "IssuerOfPatientID": 64}


def choose_character_set(instance: Dataset) -> None:
    """UTF-8, unless an identifier would be too long in it and a single-byte set holds all of the text."""
    overlong = [key for key, most in _MOST_BYTES.items() if len(str(instance.get(key, "")).encode()) > most]
    instance.SpecificCharacterSet = UTF_8
    if not overlong:
        return
    text = "".join(str(each.value) for each in instance.iterall() if each.VR not in ("SQ", "OB"))
    for name in _SINGLE_BYTE:
        if len(text.encode(python_encoding[name], "ignore")) == len(text):
            instance.SpecificCharacterSet = name
            return
    if "AccessionNumber" in overlong:
        instance.AccessionNumber = ""
