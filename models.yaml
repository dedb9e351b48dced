# The models that Abreast offers. Run `abreast check` after an edit.
# docs/settings.md explains every key, and the Settings page edits them.
# yaml-language-server: $schema=docs/models.schema.json
version: 1

defaults:                       # every model inherits these
  system_prompt: You are a helpful assistant.
  engine:
    context_length: 2048        # tokens of conversation and answer held at once
    max_batch: 8                # requests answered at once; the rest queue
  generation:
    max_new_tokens: 512         # temperature and the like come with each model's weights

models:
  qwen2.5-0.5b:
    label: Qwen2.5 0.5B
    licence: Apache-2.0
    backend: dashinfer          # or llamacpp, openvino or transformers; for servers, see docs/servers.md
    source:                     # tried in this order; or `path: FOLDER`
      modelscope: Qwen/Qwen2.5-0.5B-Instruct
      huggingface: Qwen/Qwen2.5-0.5B-Instruct

  qwen2.5-1.5b:
    label: Qwen2.5 1.5B
    licence: Apache-2.0
    backend: dashinfer
    source:
      modelscope: Qwen/Qwen2.5-1.5B-Instruct
      huggingface: Qwen/Qwen2.5-1.5B-Instruct

  qwen2.5-3b:
    label: Qwen2.5 3B
    licence: Qwen Research (not for commercial use)
    backend: dashinfer
    source:
      modelscope: Qwen/Qwen2.5-3B-Instruct
      huggingface: Qwen/Qwen2.5-3B-Instruct

  qwen2.5-7b:
    label: Qwen2.5 7B
    licence: Apache-2.0
    backend: dashinfer
    source:
      modelscope: Qwen/Qwen2.5-7B-Instruct
      huggingface: Qwen/Qwen2.5-7B-Instruct

  qwen2-7b:
    label: Qwen2 7B
    licence: Apache-2.0
    backend: dashinfer
    source:
      modelscope: Qwen/Qwen2-7B-Instruct
      huggingface: Qwen/Qwen2-7B-Instruct

  # They reason before they answer, which takes many tokens. On llama.cpp they run at 8 bits.

  qwen3-0.6b:
    label: Qwen3 0.6B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3-0.6B
      huggingface: Qwen/Qwen3-0.6B
    engine:
      context_length: 4096
    generation:
      thinking: true
      max_new_tokens: 2048

  qwen3-1.7b:
    label: Qwen3 1.7B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3-1.7B
      huggingface: Qwen/Qwen3-1.7B
    engine:
      context_length: 4096
    generation:
      thinking: true
      max_new_tokens: 2048

  qwen3-4b:
    label: Qwen3 4B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3-4B
      huggingface: Qwen/Qwen3-4B
    engine:
      context_length: 4096
    generation:
      thinking: true
      max_new_tokens: 2048

  qwen3-8b:
    label: Qwen3 8B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3-8B
      huggingface: Qwen/Qwen3-8B
    engine:
      context_length: 4096
    generation:
      thinking: true
      max_new_tokens: 2048

  # They answer at once, with the sampling that Qwen advises. `thinking: true` makes them reason.

  qwen3.5-0.8b:
    label: Qwen3.5 0.8B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3.5-0.8B
      huggingface: Qwen/Qwen3.5-0.8B

  qwen3.5-2b:
    label: Qwen3.5 2B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3.5-2B
      huggingface: Qwen/Qwen3.5-2B

  qwen3.5-4b:
    label: Qwen3.5 4B
    licence: Apache-2.0
    backend: llamacpp
    source:
      modelscope: Qwen/Qwen3.5-4B
      huggingface: Qwen/Qwen3.5-4B

  # Small and quick to try. They know little Chinese.

  smollm2-135m:
    label: SmolLM2 135M
    licence: Apache-2.0
    backend: dashinfer
    source:
      huggingface: HuggingFaceTB/SmolLM2-135M-Instruct

  smollm2-360m:
    label: SmolLM2 360M
    licence: Apache-2.0
    backend: dashinfer
    source:
      huggingface: HuggingFaceTB/SmolLM2-360M-Instruct

  smollm2-1.7b:
    label: SmolLM2 1.7B
    licence: Apache-2.0
    backend: dashinfer
    source:
      huggingface: HuggingFaceTB/SmolLM2-1.7B-Instruct

  # Sentence encoders. They write no text, and learn to sort or to pull out fields from your rows.

  english-encoder:
    label: MiniLM (English)
    licence: Apache-2.0
    backend: transformers
    source:
      modelscope: sentence-transformers/all-MiniLM-L6-v2
      huggingface: sentence-transformers/all-MiniLM-L6-v2

  multilingual-encoder:
    label: MiniLM (multilingual)
    licence: Apache-2.0
    backend: transformers
    source:
      modelscope: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
      huggingface: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

  chinese-encoder:
    label: BGE small (Chinese)
    licence: MIT
    backend: transformers
    source:
      modelscope: BAAI/bge-small-zh-v1.5
      huggingface: BAAI/bge-small-zh-v1.5
