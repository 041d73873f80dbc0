"""Values, stages and doses."""
