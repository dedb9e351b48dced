version: 1
defaults:  # 所有模型都继承这些设置
  generation: {max_new_tokens: 12, temperature: 0}
models:
  small:
    label: 小模型
    backend: dashinfer
    source: {huggingface: HuggingFaceTB/SmolLM2-135M-Instruct}
    engine: {context_length: 256}
  lost:
    backend: transformers
    source: {path: nowhere}

  imported:
    label: SmolLM2-135M-Instruct
    backend: dashinfer
    source:
      modelscope: HuggingFaceTB/SmolLM2-135M-Instruct
      huggingface: HuggingFaceTB/SmolLM2-135M-Instruct
    engine:
      context_length: 256
      max_batch: 8
      threads: auto
      precision: float32
    generation:
      temperature: 1.0
      top_k: 1
      repetition_penalty: 1.0
      presence_penalty: 0.0
      top_p: 1.0
      max_new_tokens: 256
      ignore_eos: false
    di_config: '{"model_name":"SmolLM2-135M-Instruct","model_type":"LLaMA_v2","model_path":"~/dashinfer_models/","data_type":"float32","device_type":"CPU","device_ids":[0],"multinode_mode":false,"engine_config":{"engine_max_length":256,"engine_max_batch":8,"do_profiling":false,"num_threads":0,"matmul_precision":"highest"},"generation_config":{"temperature":1.0,"early_stopping":true,"top_k":1,"top_p":0.0,"repetition_penalty":1.0,"presence_penalty":0.0,"min_length":0,"max_length":256,"no_repeat_ngram_size":0,"eos_token_id":2,"stop_words_ids":[[2]],"seed":1234},"convert_config":{"do_dynamic_quantize_convert":false},"quantization_config":{"activation_type":"bfloat16","weight_type":"uint8","SubChannel":true,"GroupSize":64}}'

  shop-helper:
    label: Shop helper
    engine:
      context_length: 256
      precision: float32
    backend: dashinfer
    source:
      huggingface: HuggingFaceTB/SmolLM2-135M-Instruct
    system_prompt: "<document>\n# 商店\n\nThe shop is in Oslo. Its owner is Ada. It sells tea.\n</document>\n\nAnswer briefly from the document."
    examples: [{question: Is there a shop?, answer: Yes}]
