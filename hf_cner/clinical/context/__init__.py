"""Who or what a finding is said of, and whether it is there: assertion, site and name."""
