"""One reader per labelled format. Each gives drafts, whose offsets `drafts.settle` checks against the text."""
