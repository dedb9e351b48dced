"""What transformers' own `generate` writes, with none of Abreast's code."""

import json

from backends.host import machine
from common.digests import digest
from tests import cache
from tests.asking import user


def expected(folder, prompts, tie=0):
    """Prompt length, length and text of 32 greedy float32 tokens, worked out once for each CPU.

    An answer ends before the first step at which the two likeliest are less than `tie` apart.
    """
    kept = cache.REFERENCES / digest(str(folder), prompts, tie, sorted(machine.cpu_flags()))
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(list(_generate(folder, prompts, tie))))
    return list(map(tuple, json.loads(kept.read_text())))


def _generate(folder, prompts, tie):
    import torch
    from tokenizers import Tokenizer
    from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

    template = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model.generation_config = GenerationConfig(
        do_sample=False, max_new_tokens=32, output_logits=True, return_dict_in_generate=True
    )
    plain = Tokenizer.from_file(str(folder / "tokenizer.json"))
    for prompt in prompts:
        text = template.apply_chat_template(
            [user(prompt)], add_generation_prompt=True, tokenize=False
        )
        ids = plain.encode(text, add_special_tokens=False).ids
        output = model.generate(torch.tensor([ids]))
        new = output.sequences[0, len(ids) :].tolist()
        assert len(new) == 32
        leads = (-logits[0].topk(2).values.diff() for logits in output.logits)
        length = next((step for step, lead in enumerate(leads) if lead < tie), 32)
        yield len(ids), length, plain.decode(new[:length]).replace("\ufffd", "")
