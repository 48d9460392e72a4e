# The set-up of the IsoBench paper's Table 1: every view of every problem, 6,352 paid calls.
# The paper's models are retired. Yours appears beside their cited numbers.
models: [openai/gpt-6.2-sol]
output_dir: results/table1
data: hub
views: all
prompt_style: short
paper: true
