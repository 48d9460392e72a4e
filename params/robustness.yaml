# Does the gap survive other fonts, pages, damage and prompts? At most three times the plain run.
# As it is, it makes 361 calls of the tiny model, three times as many as the quickstart.
# For your own questions: -p data questions.csv -p models openai/NAME -p dry_run true
output_dir: results/robustness
models: [local/HuggingFaceTB/SmolVLM-256M-Instruct]
benchmark: sums
views: [text, page]
variants: [font, page, damage, prompt]
variants_each: 2
