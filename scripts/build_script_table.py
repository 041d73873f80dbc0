"""Derive the table of traditional characters from OpenCC's dictionaries.

pip install opencc==1.4.2
python scripts/build_script_table.py
"""

from pathlib import Path
from textwrap import wrap

from opencc import OpenCC

TABLE = Path(__file__).parents[1] / "hf_cner" / "model" / "simplified.py"
HEADER = '"""Each traditional character, followed by its simplified form. Built from OpenCC by scripts/; see NOTICE."""'

standard, taiwan, hong_kong = (OpenCC(name).convert for name in ("t2s", "tw2s", "hk2s"))
simplified = {}
for character in map(chr, (*range(0x3400, 0xA000), *range(0xF900, 0xFB00))):
    changed = [form for convert in (standard, taiwan, hong_kong) if (form := convert(character)) != character]
    # The regional tables also rewrite characters that mainland text uses, such as 著, and those must stay.
    is_mainland = character.encode("gb2312", "ignore") and standard(character) == character
    if changed and len(changed[0]) == 1 and not is_mainland:
        simplified[character] = changed[0]
for character, form in simplified.items():  # folding twice must change nothing more
    simplified[character] = simplified.get(form, form)

pairs = "".join(character + form for character, form in simplified.items() if character != form)
lines = "".join(f'    "{line}"\n' for line in wrap(pairs, 56))
TABLE.write_text(f"{HEADER}\n\nPAIRS = (\n{lines})\n", encoding="utf-8")
print(f"{len(pairs) // 2} characters")
