# The same problems typed out, and as one screenshot.
benchmark: mmmu_pro
data: hub
models: [openai/gpt-6.2-sol]
max_samples: 200
group_by: [meta_topic_difficulty]
