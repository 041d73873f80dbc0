"""Notes, their file formats and the datasets loader."""
