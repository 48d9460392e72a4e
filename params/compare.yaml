# A sweep: three providers side by side, two methods and a longer prompt, in one report.
# 20 problems of each task: 3,000 paid calls. Try -p dry_run true first.
models:
  - openai/gpt-6.2-sol
  - {model: anthropic/claude-opus-5-5, requests_per_minute: 50}
  - {model: gemini/gemini-3.8-flash, concurrency: 32}
methods: [direct, combination]
variants: [prompt:long]
output_dir: results/compare
data: hub
max_samples: 20
