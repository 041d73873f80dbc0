"""Notes and their entities, and labelled corpora: splits, checks, conversion and `datasets`."""
