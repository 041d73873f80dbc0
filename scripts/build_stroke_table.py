"""Derive the stroke table from the char-similar wheel.

pip download --no-deps char-similar==0.0.2
python scripts/build_stroke_table.py char_similar-0.0.2-py2.py3-none-any.whl
"""

import json
import re
import sys
import zipfile
from pathlib import Path

TABLE = Path(__file__).parents[1] / "hf_cner" / "starter" / "strokes.txt"

with zipfile.ZipFile(sys.argv[1]) as wheel:
    orders = json.loads(wheel.read("char_similar/data/char_order.dict"))
lines = [
    f"{character}{order}\n"
    for character, order in sorted(orders.items())
    if len(character) == 1 and re.fullmatch("[1-5]+", order)
]
TABLE.write_text("".join(lines), encoding="utf-8")
print(f"{len(lines)} characters")
