# Accuracy against level, and the same problems in other layouts, colours and resolutions.
# 40 problems at 3 levels of 3 tasks, 8 calls each: 2,880 paid calls. Try -p dry_run true first.
models: [openai/gpt-6.2-sol]
output_dir: results/sweeps
data: generated
tasks: [math_breakpoint, graph_connectivity, graph_maxflow]
level: [1, 3, 5]
max_samples: 40
variants: [rendering]
variants_each: all
