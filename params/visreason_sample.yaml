# A generated sample in VisReason's format, not the benchmark, on a tiny local model.
# Answers that need a judge stay unjudged until you name one: -p judge_model NAME
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
output_dir: results/visreason_sample
benchmark: visreason
data: generated
max_samples: 2
methods: [nocot, cot]
