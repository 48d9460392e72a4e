# Why is there a gap? Both methods, both controls and the transcription check, on fresh problems.
# 100 problems of 5 tasks, 8 calls each: 4,000 paid calls. Try -p dry_run true first.
models: [openai/gpt-6.2-sol]
output_dir: results/diagnose
data: generated
tasks: [graph_connectivity, graph_maxflow, graph_isomorphism, winner_id, puzzle]
max_samples: 100
methods: [direct, combination, scratchpad, blind, typeset, transcribe]
