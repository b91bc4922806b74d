"""DICOM: parsing (`file`), stored values (`frames`, `bits`), grey levels (`display`) and tags (`header`)."""

import warnings

from pydicom import config

# pydicom quotes the values that it dislikes, and those can be a patient's name.
config.logger.setLevel("CRITICAL")
warnings.filterwarnings("ignore", category=UserWarning, module=r"pydicom\.")
