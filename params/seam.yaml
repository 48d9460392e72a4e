# Notation, image and both, in four domains. The table of pairs has how often they agree.
benchmark: seam
data: hub
models: [openai/gpt-6.2-sol]
max_samples: 25
