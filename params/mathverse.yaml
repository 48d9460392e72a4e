# Does a model read the diagram, or the text that repeats it? Each version against Text Dominant.
benchmark: mathverse
data: hub
models: [openai/gpt-6.2-sol]
max_samples: 100
tolerance: 0.01
group_by: [meta_subject]
