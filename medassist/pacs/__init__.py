"""Finding and fetching studies in a PACS, and sending signed reports back."""

import logging

from medassist.pacs.archive import Found, FoundStudy, StudyQuery
from medassist.pacs.client import Pacs, open_pacs
from medassist.pacs.errors import PacsError
from medassist.pacs.outbox import Delivery

__all__ = ["Delivery", "Found", "FoundStudy", "Pacs", "PacsError", "StudyQuery", "open_pacs"]

# These libraries log queries, replies and URLs, which can name patients.
for _library in ("pynetdicom", "dicomweb_client", "urllib3"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)
