"""One reader per labelled format. Each gives drafts, whose offsets `settle` checks against the text."""
