"""DICOM: parsing (`file`), stored values (`frames`, `bits`), grey levels (`display`) and tags (`header`)."""

import logging
import warnings

# pydicom quotes the values that it dislikes, and those can be a patient's name.
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", category=UserWarning, module=r"pydicom\.")
