# A tiny real model on generated problems of all ten tasks: no key, and no data download.
output_dir: results/quickstart
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
data: generated
max_samples: 2
