"""A `di_config.json` with DashInfer's keys and two of a team's own."""

import copy
import json

from catalog.di_config.keys import KEYS

USUAL = {
    "team_note": "客服用",
    "model_name": "Qwen2.5-1.5B-Instruct",
    "model_type": "Qwen_v20",
    "model_path": "./converted/",
    "data_type": "float32",
    "device_ids": [0],
    "engine_config": {
        "engine_max_length": 1536,
        "engine_max_batch": 4,
        "num_threads": 0,
        "matmul_precision": "medium",
    },
    "generation_config": {
        "temperature": 0.9,
        "early_stopping": True,
        "top_k": 40,
        "top_p": 0.85,
        "max_length": 1536,
        "eos_token_id": 2,
        "stop_words_ids": [[2]],
        "seed": 99,
        "house_rule": {"kept": True},
    },
    "quantization_config": {"GroupSize": 128},
}


def changed(**values):
    """By bare name, wherever the key belongs."""
    data = copy.deepcopy(USUAL)
    for key, value in values.items():
        section = next((name.split(".")[0] for name in KEYS if name.endswith(f".{key}")), None)
        (data.setdefault(section, {}) if section else data)[key] = value
    return data


def encoded(data):
    return json.dumps(data, indent=4, ensure_ascii=False).encode()
