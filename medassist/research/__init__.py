"""Many cases at once: a folder's studies as a table, and the model against the signed reports."""
