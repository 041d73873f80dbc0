"""Which labels play which part, so that the rules work on any model's entities."""

from collections.abc import Mapping, Sequence

import numpy as np

from hf_cner.model.errors import CnerError

# The starter's types first, then those of CCKS-2017 and CMeEE. A label may play several parts.
DEFAULT_ROLES: dict[str, tuple[str, ...]] = {
    "site": ("解剖部位", "身体部位", "bod"),
    "described": ("症状描述", "异常所见"),  # has a site
    "symptom": ("症状描述", "独立症状", "症状和体征", "sym"),
    "sign": ("异常所见", "症状和体征"),  # may have a size
    "diagnosis": ("疾病和诊断", "dis"),  # may have a stage and a size
    "test": ("实验室检验", "生命体征", "其他检查", "检查和检验", "ite"),  # may have a value
    "examination": ("影像检查", "其他检查", "检查和检验"),
    "drug": ("药物", "治疗", "dru"),  # may have a dose
    "operation": ("手术", "治疗", "pro"),
}


def role_masks(labels: Sequence[str], chosen: Mapping[str, Sequence[str]]) -> dict[str, np.ndarray]:
    """For each role, which of `labels` play it. `chosen` replaces the defaults of the roles that it names."""
    for role, players in chosen.items():
        if role not in DEFAULT_ROLES:
            raise CnerError(f"there is no role {role}; the roles are {', '.join(DEFAULT_ROLES)}")
        if isinstance(players, str):
            raise CnerError(f"the role {role} needs a list of labels, not a string")
    roles = DEFAULT_ROLES | dict(chosen)
    masks = {role: np.array([label in players for label in labels], np.bool_) for role, players in roles.items()}
    if (masks["site"] & masks["described"]).any():
        raise CnerError("a label cannot be in both site_labels and described_labels")
    return masks
