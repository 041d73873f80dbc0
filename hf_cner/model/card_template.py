"""The one Jinja template of every model's card. It is Python because only `.py` files travel with a checkpoint."""

USAGE_START, USAGE_END = "<!-- usage: written anew on each push -->", "<!-- end of usage -->"

USAGE = """\
{% if name == "." %}
Run these inside the model's folder, or put its path in place of `.`.

{% endif %}
With hf_cner installed, each entity also gets its clinical fields, such as its assertion, body site, value and dose:

```bash
hf-cner tag --model {{ name | shell }} "{{ example }}"
```

```python
import hf_cner

ner = hf_cner.pipeline({{ name | python }})
print(ner("{{ example }}"))
```
{% if name != "starter" %}

The stock pipeline gives the same entities, or the outermost where they nest:

```python
import hf_cner  # registers the model with transformers
from transformers import pipeline

ner = pipeline("token-classification", model={{ name | python }}, aggregation_strategy="simple")
print(ner("{{ example }}"))
```

Without hf_cner, the model runs on the code beside its weights. Read that code before you trust it. It needs these
packages (where an error suggests `torchcrf`, it means `pytorch-crf`):

```bash
pip install {{ packages | map("shell") | join(" ") }}
```

```python
from transformers import pipeline

ner = pipeline("cner-ensemble", model={{ name | python }}, trust_remote_code=True)
print(ner("{{ example }}"))
```
{% endif %}
"""

CARD = """\
{% macro score_table(scores) %}
| Type | Entities | Strict precision | Strict recall | Strict F | Relaxed F |
|---|--:|--:|--:|--:|--:|
{% for label, row in scores.per_label.items() %}
| {{ label | text }} | {{ row.support }} | {{ row | figures }} |
{% endfor %}
| **All** | {{ scores.per_label.values() | sum(attribute="support") }} | {{ scores | figures }} |
{% endmacro %}
---
{{ metadata }}
---

# {{ title }} for Chinese clinical notes

It finds these types of entity, and no others: {{ labels | map("text") | join(", ") }}.
{% if remarks %}

{{ remarks }}
{% endif %}

## Usage

{{ usage }}

## Scores

{% if test_scores or record.development %}
In percent. Strict asks for the exact span and its type; relaxed for an overlap and the type.
{% else %}
No scores are recorded for these weights.
{% endif %}
{% if test_scores %}

On the test notes{% if dataset %} of {{ dataset | text }}{% endif %}:

{{ score_table(test_scores) }}
{%- endif %}
{% if record.development %}

On {{ record.development_notes }} development notes, which also guided training, so the scores lean high.
{% if record.earlier_exposure in ("possible", "certain") %}
The model that it learnt from {{ "knew" if record.earlier_exposure == "certain" else "may have known" }} those notes, \
so they are no test.
{% endif %}
{% if record.refit %}
They come from before the refit: the saved weights went on to learn those notes too.
{% endif %}

{{ score_table(record.development) }}
{%- endif %}

## Recipe

{% if record.recipe %}
- Trained by {{ record.recipe.name | text }}.toml, with seed {{ record.seed }}, \
on {{ record.training_notes }} labelled notes\
{% if record.refit %}, then refitted with the {{ record.development_notes }} development notes added{% endif %}.
{% else %}
- How these weights were trained is not recorded.
{% endif %}
{% if record.unlabelled_characters %}
- It also read {{ "{:,}".format(record.unlabelled_characters) }} characters of unlabelled text.
{% endif %}
{% if record.recipe and record.recipe.cw2vec_epochs and not record.base_model %}
- Its character and word vectors were pre-trained with cw2vec.
{% endif %}
{% if record.synthetic_notes %}
- Its members were pre-trained on up to {{ "{:,}".format(record.synthetic_notes) }} model-written notes each.
{% endif %}
{% if bases %}
- It builds on {{ bases | map("text") | join(" and ") }}, whose licence and limits carry over.
{% elif record.base_model %}
- It was fine-tuned from {{ "hf_cner's starter model" if record.base_model == "starter" else "a local model" }}.
{% endif %}
{% if record.teacher %}
- It was distilled from a teacher ({{ record.teacher | architecture | text }}).
{% endif %}
{% if members | length > 1 %}
- Its {{ members | length }} members {{ "average their probabilities for" if averaging else "vote on" }} each entity.
{% for label, numbers in voters.items() %}
  - Voting on {{ label | text }}: number {{ numbers | join(", ") }}.
{% endfor %}
{% endif %}

| Number | Model | Features | Hidden size | Planned epochs | Learning rate | Development strict F |
|--:|---|---|--:|--:|--:|--:|
{% for member in members %}
| {{ loop.index }} | {{ member | map("text") | join(" | ") }} |
{% endfor %}

## Limits

- It is not a medical device. It misses some entities and invents others, so no care should rest on its output alone.
- Weights can memorise what they were trained on. The files list the single characters of the training notes and
  the terms of any dictionary given. Share a model only as widely as its training notes may be shared.
- Expect lower scores on notes from another hospital or department, or labelled by another guideline.
{% if layers | length > 1 %}
- Entities overlap only across its layers: \
{% for layer in layers %}({{ layer | map("text") | join(", ") }}){% endfor %}.
{% else %}
- Its entities never overlap or nest.
{% endif %}

## Credits

`strokes.txt` is derived from the stroke orders of [char-similar](https://github.com/yongzhuo/char-similar) 0.0.2 by
Yongzhuo Mo, and `simplified.py` from [OpenCC](https://github.com/BYVoid/OpenCC) (both Apache-2.0).
The code is that of hf_cner (Apache-2.0).
"""
