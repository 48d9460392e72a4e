# All of VisReason, with and without reasoning in steps.
models: [openai/gpt-6.2-sol]
judge_model: openai/gpt-6-luna
output_dir: results/visreason
benchmark: visreason
data: hub
methods: [nocot, cot]
