# A tiny real model on generated problems of all ten IsoBench tasks: no key, and no data download.
# Two problems of each task show the machinery. They are too few, and too hard, for a finding.
output_dir: results/isobench_local
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
data: generated
max_samples: 2
