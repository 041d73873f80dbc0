"""Files in and out: labelled notes, plain notes, and the writers."""
