"""What transformers' own `generate` writes, with none of Abreast's code."""

import json

from backends.host import machine
from common.digests import digest
from tests import cache
from tests.asking import user


def expected(folder, prompts):
    """Prompt length and text of 32 greedy float32 tokens. It is worked out once for each CPU."""
    kept = cache.REFERENCES / digest(str(folder), prompts, sorted(machine.cpu_flags()))
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(list(_generate(folder, prompts))))
    return list(map(tuple, json.loads(kept.read_text())))


def _generate(folder, prompts):
    import torch
    from tokenizers import Tokenizer
    from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

    template = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model.generation_config = GenerationConfig(do_sample=False, max_new_tokens=32)
    plain = Tokenizer.from_file(str(folder / "tokenizer.json"))
    for prompt in prompts:
        text = template.apply_chat_template(
            [user(prompt)], add_generation_prompt=True, tokenize=False
        )
        ids = plain.encode(text, add_special_tokens=False).ids
        new = model.generate(torch.tensor([ids]))[0, len(ids) :].tolist()
        assert len(new) == 32
        yield len(ids), 32, plain.decode(new).replace("\ufffd", "")
