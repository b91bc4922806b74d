from medassist.errors import MedAssistError


class PacsError(MedAssistError):
    """Its message holds no patient data and no password."""


class Refused(PacsError):
    """The PACS answered, and will not do this."""


class NotOffered(Refused):
    """The PACS does not have this service, or not for us."""


class CutShort(PacsError):
    """The PACS has given some of the matches, and may have more."""
