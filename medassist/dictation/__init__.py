"""Speech to the words of a report, on this machine."""
