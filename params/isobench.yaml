# All 1,887 IsoBench problems, as images and as text: 3,774 paid calls.
# Put the key in .env, and name your model on the next line.
models: [openai/gpt-6.2-sol]
output_dir: results/isobench
data: hub
prompt_style: short
concurrency: 8
