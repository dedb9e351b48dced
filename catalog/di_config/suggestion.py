"""Where the model that a `di_config.json` names is likely to be. The file does not say."""

import re
from dataclasses import dataclass

from catalog.di_config.file import DiConfig
from catalog.locations import HUB_ID
from common.i18n import Message, msg

PLACEHOLDER = r"\W*(your|my)[-_ ].*|.*(placeholder|xxx|你的|<|\{).*|model[-_ ]?name|\W*"
# By the beginning of a name, its owner on each hub.
OWNERS = {
    "qwen": {"modelscope": "Qwen", "huggingface": "Qwen"},
    "smollm": {"huggingface": "HuggingFaceTB"},
    "baichuan": {"modelscope": "baichuan-inc", "huggingface": "baichuan-inc"},
    "meta-llama": {"modelscope": "LLM-Research", "huggingface": "meta-llama"},
    "chatglm": {"modelscope": "ZhipuAI", "huggingface": "THUDM"},
    "glm": {"modelscope": "ZhipuAI", "huggingface": "THUDM"},
}


@dataclass(frozen=True)
class Suggestion:
    source: dict[str, str]  # Empty when the user has to say.
    remark: Message


def real_name(config: DiConfig, key: str = "model_name") -> str:
    name = str(config[key] or "").strip()
    return "" if re.fullmatch(PLACEHOLDER, name, re.IGNORECASE) else name


def suggest_source(config: DiConfig) -> Suggestion:
    if not (name := real_name(config)):
        return Suggestion({}, msg("model_name is empty or a placeholder, so the model is unknown."))
    owner, _, name = name.rpartition("/")
    remark = msg("The source is a guess from model_name.")
    if owner := owner or real_name(config, "model_space"):
        owners = dict.fromkeys(("modelscope", "huggingface"), owner)
    else:
        owners = next((OWNERS[start] for start in OWNERS if name.lower().startswith(start)), {})
        name = re.sub(r"^chatglm4", "glm-4", name)
        if base := re.fullmatch(r"Qwen([\d.]*)-[\d._]+B", name, re.IGNORECASE):
            name += "-Chat" if base[1] in ("", "1.5") else "-Instruct"
            remark = msg("model_name names a base model, so its chat version is suggested.")
    source = {hub: f"{owner}/{name}" for hub, owner in owners.items()}
    if not source or not all(re.fullmatch(HUB_ID, hub_id) for hub_id in source.values()):
        return Suggestion({}, msg("model_name does not say where the model comes from."))
    return Suggestion(source, remark)
