"""Notes without labels, from text files, folders and tables."""
