# Can a tiny real model do a sum that it sees as well as one that it reads? It needs no key.
output_dir: results/quickstart
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
benchmark: sums
views: [text, page]
max_samples: 60
