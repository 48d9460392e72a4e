"""Images as they come, and what is sent for them."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from records import data_folder, record

import isokit
from isokit.loaders import images


@pytest.fixture
def sent(run, server):
    def send(picture, name="a.png", settings=None, **saving):
        picture.save(name, **saving)
        Path("q.csv").write_text(f"question,answer,image\nWhat?,even,{name}")
        assert run(data="q.csv", tasks=[], **settings or {}).score.tolist() == [1]
        (image,) = server.calls[-1].images
        assert image.mode == "RGB" and f"image/{image.format.lower()}" in str(server.calls[-1].body)
        return image

    return send


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_black_curve_on_a_transparent_background_is_sent_on_white(sent, mode):
    picture = Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    picture.putpixel((3, 3), (0, 0, 0, 255))
    image = sent(picture.convert(mode))
    assert (image.getpixel((0, 0)), image.getpixel((3, 3))) == ((255, 255, 255), (0, 0, 0))


def test_a_cmyk_jpeg_is_sent_as_rgb(sent):
    image = sent(Image.new("CMYK", (16, 16), (0, 255, 255, 0)), "a.jpg")
    assert image.getpixel((8, 8)) == pytest.approx((255, 0, 0), abs=3)


def test_a_16_bit_image_keeps_its_greys(sent):
    image = sent(Image.fromarray(np.array([[0, 32896, 65535]], dtype=np.uint16)))
    assert [image.getpixel((x, 0))[0] for x in range(3)] == [0, 128, 255]


@pytest.mark.parametrize("form", ["JPEG", "WEBP", "GIF", "BMP", "TIFF"])
def test_a_misnamed_image_goes_by_its_content(sent, form):
    assert sent(Image.new("RGB", (9, 5), "blue"), format=form).size == (9, 5)


def test_an_image_too_large_for_a_provider_is_scaled_down(sent):
    assert sent(Image.new("RGB", (16_000, 40))).size == (8000, 20)
    assert sent(Image.new("RGB", (400, 40)), settings={"max_image_side": 100}).size == (100, 10)


def test_an_image_too_heavy_for_a_provider_is_compressed_at_its_own_size(sent, server):
    noise = np.random.default_rng(0).integers(0, 256, (1500, 1500, 3), dtype=np.uint8)
    assert sent(Image.fromarray(noise)).size == (1500, 1500)
    assert len(server.calls[0].image_bytes[0]) <= 5_000_000 < Path("a.png").stat().st_size


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("frame", ["stored", "upright"])
def test_a_turned_photo_and_its_boxes_share_one_frame(run, server, orientation, frame):
    photo = Image.new("RGB", (60, 20))
    photo.paste("white", (5, 2, 25, 10))
    photo.getexif()[0x0112] = orientation
    photo.save("a.png", exif=photo.getexif())
    upright = ImageOps.exif_transpose(Image.open("a.png"))
    labelled = photo if frame == "stored" else upright
    size = {"Width": labelled.width, "Height": labelled.height}
    data_folder([record(None, [labelled.getbbox()], "4", images=["a.png"], **size)], "class_1")
    server.respond = lambda call: rf"\boxed{{{list(call.images[0].getbbox())}}}"
    (trial,) = run(benchmark="visreason", data="data", tasks=[]).itertuples()
    assert server.calls[0].images[0].size == (20, 60) and not server.calls[0].images[0].getexif()
    assert (trial.image_size, trial.score_reference, trial.score_corrected) == ([20, 60], 1, 1)


def small_png():
    Image.effect_noise((64, 64), 50).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    header = b"IHDR" + struct.pack(">II", side, side) + small_png()[24:29]
    data = small_png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + small_png()[33:]
    with pytest.raises(isokit.InputError, match=r"huge\.png: .*limit of 150,000,000 pixels"):
        images.check(data, "huge.png")


@pytest.mark.parametrize("data", [b"", b"<html>", small_png()[:-200]], ids=["empty", "html", "cut"])
def test_a_damaged_image_is_named(data):
    with pytest.raises(isokit.InputError, match=r"a\.png: damaged"):
        images.check(data, "a.png")
