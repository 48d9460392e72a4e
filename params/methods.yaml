# The paper's table of methods: the image, the text, both at once, and a scratchpad.
models: [openai/gpt-6.2-sol]
output_dir: results/methods
data: hub
tasks: [graph_maxflow, graph_connectivity, physics, chemistry]
methods: [direct, combination, scratchpad]
paper: true
