"""From a mention to the codes of a user's table. `coder.py` is the way in."""
