"""What transformers' own `generate` writes, with none of Abreast's code."""

import json

from backends.host import machine
from common.digests import digest
from common.folders import write_atomically
from tests import cache
from tests.asking import user


def expected(folder, prompts, tie=0, precision="float32"):
    """Prompt length, length and text of 32 greedy tokens, worked out once for each CPU.

    An answer ends before the first step at which the two likeliest are less than `tie` apart.
    """
    facts = str(folder.resolve()), prompts, tie, precision, sorted(machine.cpu_flags())
    kept = cache.REFERENCES / digest(*facts)
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        answers = list(_generate(folder, prompts, tie, precision))
        write_atomically(kept, json.dumps(answers).encode())  # The other test process may read it.
    return list(map(tuple, json.loads(kept.read_text())))


def _round_as_float16_does(model):
    """Rounds what llama.cpp holds in 16 bits: each matrix's input, and queries, keys and values.

    A Qwen2's queries and keys stay in 32 bits.
    """
    import torch
    from transformers import AttentionInterface
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    def rounded(*tensors):
        return tuple(tensor.half().float() for tensor in tensors)

    def attention(module, query, key, value, *rest, **options):
        if model.config.model_type != "qwen2":
            query, key = rounded(query, key)
        return sdpa_attention_forward(module, query, key, *rounded(value), *rest, **options)

    AttentionInterface.register("rounded", attention)
    model.set_attn_implementation("rounded")
    for module in model.modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(lambda _, inputs: rounded(*inputs))


def _generate(folder, prompts, tie, precision):
    import torch
    from tokenizers import Tokenizer
    from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig

    template = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    if precision == "float16":
        _round_as_float16_does(model)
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
