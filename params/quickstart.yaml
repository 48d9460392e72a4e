# A tiny real model on generated problems: no key, and no data download.
output_dir: results/quickstart
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
data: generated
tasks: [math_parity, graph_connectivity, graph_maxflow]
max_samples: 10
