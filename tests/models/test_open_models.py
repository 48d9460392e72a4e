"""The open families, as tiny models with random weights that are made here."""

import importlib.util
import io
import os
from pathlib import Path

import pytest
from calls import call_all, call_once
from conftest import skip_or_fail, stored_calls, sums
from PIL import Image

import isokit
from isokit.models.local import Local

TEXT = {"vocab_size": 300, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16}
TEXT |= {"bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}
EYES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
EYES |= {"num_attention_heads": 2, "image_size": 28, "patch_size": 14}
ROPE = {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}}


def template(image, start=""):
    return (
        start + "{% for part in messages[-1].content %}"
        "{% if part.type == 'image' %}" + image + "{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}{% if add_generation_prompt %} Answer:{% endif %}"
    )


def tokenizer_with(**special):
    """A token for each byte. Like Gemma's and Llama's, it puts BOS before a text by itself."""
    import tokenizers
    from transformers import PreTrainedTokenizerFast

    bytes_ = tokenizers.pre_tokenizers.ByteLevel
    words = ["<s>", "</s>", "<pad>", *sorted(bytes_.alphabet())]
    inner = tokenizers.Tokenizer(tokenizers.models.BPE({w: n for n, w in enumerate(words)}, []))
    inner.pre_tokenizer, inner.decoder = bytes_(False), tokenizers.decoders.ByteLevel()
    inner.post_processor = tokenizers.processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", 0)]
    )
    ends = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    return PreTrainedTokenizerFast(tokenizer_object=inner, extra_special_tokens=special, **ends)


def qwen(hf, version):
    marks = ("image", "video", "vision_start", "vision_end")
    names = [f"<|{mark}{'' if '_' in mark else '_pad'}|>" for mark in marks]
    tokenizer = tokenizer_with(**{f"{m}_token": n for m, n in zip(marks, names, strict=True)})
    ids = {f"{mark}_token_id": getattr(tokenizer, f"{mark}_token_id") for mark in marks}
    eyes = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    eyes |= {"out_hidden_size": 32, "patch_size": 14}
    eyes |= {"fullatt_block_indexes": [0]} if "2" in version else {"deepstack_visual_indexes": [0]}
    config = getattr(hf, f"{version}Config")(text_config=TEXT | ROPE, vision_config=eyes, **ids)
    videos = hf.Qwen2VLVideoProcessor() if "2" in version else hf.Qwen3VLVideoProcessor()
    words = template("<|vision_start|><|image_pad|><|vision_end|>")
    processor = getattr(hf, f"{version}Processor")
    return config, processor(hf.Qwen2VLImageProcessor(), tokenizer, videos, chat_template=words)


def internvl(hf):
    tokenizer = tokenizer_with(
        start_image_token="<img>",
        end_image_token="</img>",
        context_image_token="<IMG_CONTEXT>",
        video_token="<video>",
    )
    config = hf.InternVLConfig(
        text_config=TEXT | {"model_type": "qwen2"},
        vision_config=EYES,
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=1,
    )
    pictures = hf.GotOcr2ImageProcessor(size={"height": 28, "width": 28}, max_patches=4)
    videos, words = hf.InternVLVideoProcessor(), template("<IMG_CONTEXT>")
    return config, hf.InternVLProcessor(pictures, tokenizer, videos, 1, chat_template=words)


def gemma(hf):
    tokenizer = tokenizer_with(boi_token="<boi>", eoi_token="<eoi>", image_token="<soft>")
    ids = {f"{n}_token_index": getattr(tokenizer, f"{n}_token_id") for n in ("boi", "eoi", "image")}
    config = hf.Gemma3Config(text_config=TEXT, vision_config=EYES, mm_tokens_per_image=4, **ids)
    pictures = hf.Gemma3ImageProcessor(size={"height": 28, "width": 28})
    words = template("<boi>", "{{ bos_token }}")
    return config, hf.Gemma3Processor(pictures, tokenizer, words, image_seq_length=4)


def llava(hf):
    tokenizer = tokenizer_with(image_token="<image>")
    config = hf.LlavaConfig(
        text_config=TEXT | {"model_type": "llama"},
        vision_config=EYES | {"model_type": "clip_vision_model"},
        image_token_index=tokenizer.image_token_id,
        vision_feature_layer=-1,
    )
    pictures = hf.CLIPImageProcessorPil(size={"shortest_edge": 28}, crop_size=28)
    more = {"chat_template": template("<image>"), "num_additional_image_tokens": 1}
    return config, hf.LlavaProcessor(pictures, tokenizer, 14, "default", **more)


FAMILIES = {
    "Qwen2.5-VL": lambda hf: qwen(hf, "Qwen2_5_VL"),
    "Qwen3-VL": lambda hf: qwen(hf, "Qwen3VL"),
    "InternVL": internvl,
    "Gemma": gemma,
    "LLaVA": llava,
}


def picture(width):
    Image.radial_gradient("L").resize((width, 60)).convert("RGB").save(data := io.BytesIO(), "PNG")
    return isokit.Image.from_bytes(data.getvalue())


@pytest.mark.torchvision
@pytest.mark.parametrize("family", FAMILIES)
def test_it_loads_and_gets_what_its_own_chat_template_makes(family):
    if not importlib.util.find_spec("torchvision"):
        skip_or_fail("torchvision is not installed: see environment.yml")
    import transformers as hf

    config, processor = FAMILIES[family](hf)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained("tiny")
    processor.save_pretrained("tiny")
    parts = ["Compare ", picture(90), " with ", picture(120)]
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "image": Image.open(io.BytesIO(part.load()))}
        for part in parts
    ]
    theirs = hf.AutoProcessor.from_pretrained("tiny").apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    (model := Local("tiny", {})).start()
    ours = model.inputs([isokit.Request(parts)])
    assert ours.keys() == theirs.keys() >= {"input_ids", "pixel_values"}
    assert all(ours[name].equal(theirs[name]) for name in theirs)
    assert ours["input_ids"][0].tolist().count(0) == 1, "BOS stands once"
    padded = model.inputs([isokit.Request(["Why?" * n, picture(90)]) for n in (1, 9)])
    assert padded["attention_mask"][0, [0, -1]].tolist() == [0, 1], "a reply goes on at the right"
    with_system = model.inputs([isokit.Request(["Why?"], "Be brief.")])["input_ids"][0]
    assert "Be brief." in model.processor.decode(with_system), "though the template drops its turn"

    views = [{"text": ["Two."], "image": [picture(width)]} for width in (60, 150)]
    task = isokit.Task("t", [isokit.Problem(str(n), "?", 2, v) for n, v in enumerate(views)])
    results = isokit.run(models=["local/tiny"], tasks=[task], max_tokens=4, output_dir="out")
    assert len(results) == 4 and results.error.isna().all() and results.output_tokens.min() > 0


@pytest.fixture
def tiny():
    """A network and its processor, of a family that needs no torchvision."""
    import transformers as hf

    hf.set_seed(0)
    config, processor = llava(hf)
    return hf.AutoModelForImageTextToText.from_config(config), processor


def test_a_checkpoint_in_the_older_format_is_asked_again_when_it_is_overwritten(tiny):
    import torch

    network, processor = tiny
    network.config.save_pretrained("tiny")
    processor.save_pretrained("tiny")

    def calls_after(step):
        torch.save(network.state_dict(), "tiny/pytorch_model.bin")
        os.utime("tiny/pytorch_model.bin", (step, step))
        values = {"models": ["local/tiny"], "tasks": [sums(1)], "max_tokens": 2}
        assert isokit.run(**values, output_dir="out").error.isna().all()
        return len(stored_calls())

    assert [calls_after(step) for step in (1000, 1000, 2000)] == [1, 1, 2]


def test_a_folder_of_safetensors_keeps_the_identity_that_its_replies_are_stored_under():
    Path("tiny").mkdir()
    for name in "model.safetensors", "pytorch_model.bin", "training_args.bin":
        Path("tiny", name).write_bytes(b"weights")
        os.utime(Path("tiny", name), (1000, 1000))
    assert Local("tiny", {}).identity["deployment"] == "05244cca8580"


def test_each_request_keeps_its_own_limit_and_its_reply_in_any_company(tiny):
    model = isokit.in_memory(*tiny, max_tokens=6, min_new_tokens=6)
    requests = [
        isokit.Request(["Why? " * n, *[picture(60)] * (n % 2)], max_tokens=limit)
        for n, limit in enumerate([None, None, 3, None, None, 99, 3], 1)
    ]
    together = call_all(model, requests)
    assert [reply.output_tokens for reply in together] == [6, 6, 3, 6, 6, 6, 3]
    assert {reply.finish for reply in together} == {"truncated"} and not model.first_call_alone
    assert [reply.text for reply in together] == [call_once(model, r).text for r in requests]


def test_a_local_call_that_takes_too_long_is_no_reply(tiny):
    model = isokit.in_memory(*tiny, max_tokens=50, min_new_tokens=50)
    model.timeout = 0
    assert call_once(model).cause == "timeout"


def test_one_bad_request_in_a_batch_fails_alone():
    def answer(requests):
        return [str(1 / int(request.text)) for request in requests]

    outcomes = call_all(isokit.batched(answer, 4), [isokit.Request([n]) for n in "12045"])
    assert "ZeroDivisionError" in str(outcomes.pop(2))
    assert [reply.text for reply in outcomes] == ["1.0", "0.5", "0.25", "0.2"]


def test_a_model_that_needs_torchvision_gets_an_error_that_names_the_fix():
    if importlib.util.find_spec("torchvision"):
        pytest.skip("torchvision is installed")
    import transformers as hf

    hf.Qwen2_5_VLConfig().save_pretrained("qwen")
    tokenizer_with().save_pretrained("qwen")
    hf.Qwen2VLImageProcessorPil().save_pretrained("qwen")
    with pytest.raises(isokit.InputError, match=r"needs torchvision.*isokit\[local\]"):
        isokit.run(models=["local/qwen"], tasks=["math_parity"], max_samples=1, output_dir="out")
