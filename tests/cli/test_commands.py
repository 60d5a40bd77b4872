import json
import struct
import subprocess
import sys
import zlib

import cv2
import pytest

from support.data import at_door, orl, portrait, save, scene
from support.processes import error_line, facelatch, json_lines


@pytest.fixture
def photos(tmp_path):
    pictures = {"ada": orl(5, 1), "again": orl(5, 2), "other": orl(13, 1), "empty": scene()}
    for name, picture in pictures.items():
        save(tmp_path / f"{name}.png", picture)


def png_claiming(side):
    content = cv2.imencode(".png", orl(1, 1))[1].tobytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


def test_demo_names_residents_leaves_strangers_unknown_and_touches_no_gallery(home, tmp_path):
    events = json_lines(facelatch("demo", "--json"))
    seen = [event["name"] for event in events if event["event"] in ("recognised", "unknown")]
    assert seen == ["Subject 5", None, "Subject 10", None, "Subject 22"]
    assert "unlock" not in {event["event"] for event in events}
    assert cv2.imread(str(tmp_path / "facelatch-demo.png")).std() > 20
    assert not any(home.iterdir())


def test_enroll_and_verify(photos):
    (line,) = json_lines(facelatch("verify", "ada.png", "--json", status=1))
    assert line["faces"][0]["distance"] is None
    facelatch("enroll", "Ada", "ada.png")
    done = facelatch("verify", "./again.png")
    assert (done.stdout.startswith("./again.png: Ada"), done.stderr) == (True, "")
    files = ["again.png", "other.png", "empty.png"]
    lines = json_lines(facelatch("verify", *files, "--json", status=1))
    assert [line["file"] for line in lines] == files
    assert [[face["name"] for face in line["faces"]] for line in lines] == [["Ada"], [None], []]
    assert list(lines[0]["faces"][0]) == ["box", "name", "distance"]
    assert "Ada" in facelatch("verify", "missing.png", "again.png", status=2).stdout


def test_compare(photos):
    assert facelatch("compare", "ada.png", "again.png").stdout.startswith("same")
    assert facelatch("compare", "ada.png", "other.png", status=1).stdout.startswith("different")
    assert "empty.png: no face" in error_line("compare", "ada.png", "empty.png")


def test_people(photos):
    facelatch("enroll", "Ada", "ada.png")
    facelatch("people", "rename", "ada", "[red]Eve")
    facelatch("people", "allow", "[red]Eve", "--hours", "8-18", "--until", "2030-01-02")
    facelatch("people", "export", "all.zip")
    assert "exists" in error_line("people", "export", "all.zip")
    facelatch("people", "remove", "[red]Eve")
    assert json_lines(facelatch("people", "--json")) == [[]]
    facelatch("people", "import", "all.zip")
    facelatch("people", "announce", "[red]Eve")
    row = facelatch("people").stdout.splitlines()[1].split()
    assert row == ["[red]Eve", "announce", "08:00-18:00", "2030-01-02", "1"]
    assert "Nobody is called Bob" in error_line("people", "remove", "Bob")


def test_run_reads_a_video_whole_and_exits(verifier):
    verifier.enroll("Ada", orl(5, 1))
    video = cv2.VideoWriter("door.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (640, 480))
    for picture in [at_door(13, 1)] * 5 + [scene()] * 40 + [at_door(5, 2)] * 30:
        video.write(picture)
    video.release()
    events = json_lines(facelatch("run", "--camera", "door.avi", "--pins", "mock", "--json"))
    assert [(e["event"], e["name"]) for e in events[:3]] == [
        ("unknown", None),
        ("recognised", "Ada"),
        ("challenge", "Ada"),
    ]
    assert events[2]["side"] in ("left", "right")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (cv2.imencode(".jpg", portrait())[1].tobytes()[:9000], "damaged"),
        (png_claiming(16_000), "megapixels"),
        (png_claiming(90_000), "megapixels"),
    ],
    ids=range(5),
)
def test_a_broken_picture_gets_one_line(tmp_path, content, words):
    (tmp_path / "photo.jpg").write_bytes(content)
    assert words in error_line("verify", "photo.jpg")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[recognition\n", "cannot be parsed"),
        ("[recognition]\nfalse_acept_rate = 0.1", "did you mean 'false_accept_rate'"),
        ("false_accept_rate = 0.01", "belongs under [recognition]"),
        ("[recognition]\nfalse_accept_rate = 2", "recognition.false_accept_rate"),
        ("[recognition]\nfalse_accept_rate = nan", "recognition.false_accept_rate"),
        ("[recognition]\nruntime = 'gpu'", "recognition.runtime: Input should be 'auto'"),
        ("[recognition]\nbundle = 'nowhere'", "not a bundle"),
        ("[pins]\nbutton = 17", "GPIO 17 has two uses"),
        ("a = " + "[" * 5000, "cannot be parsed"),
        ("#" * 2_000_000, "over 1 MB"),
    ],
    ids=range(10),
)
def test_a_broken_config_gets_one_line(home, photos, text, words):
    (home / "config.toml").write_text(text)
    assert words in error_line("verify", "ada.png")


def test_a_config_from_windows_is_read(home, photos):
    (home / "config.toml").write_bytes(
        "\ufeff[recognition]\r\nfalse_accept_rate = 1e-7\r\n".encode()
    )
    strict = json.loads(facelatch("compare", "ada.png", "ada.png", "--json").stdout)
    (home / "config.toml").unlink()
    assert (
        strict["threshold"]
        < json.loads(facelatch("compare", "ada.png", "ada.png", "--json").stdout)["threshold"]
    )


def test_verify_loads_neither_the_training_stack_nor_the_web_s(photos):
    words = [sys.executable, "-X", "importtime", "-m", "facelatch", "verify", "ada.png"]
    imports = subprocess.run(words, capture_output=True, text=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "cv2" in loaded
    assert not loaded & {"tensorflow", "keras", "onnxruntime", "scipy", "matplotlib", "fastapi"}


def test_doctor_gives_a_fix_for_each_failure(home, tmp_path):
    save(tmp_path / "frames" / "1.png", portrait())
    (home / "config.toml").write_text("camera.source = 'frames'\ndoor.trust_clock = true")
    (findings,) = json_lines(facelatch("doctor", "--json"))
    assert [f["check"] for f in findings] == ["runtime", "permissions", "camera", "pins", "clock"]
    (home / "config.toml").write_text("camera.source = '/dev/video99'\npins.board = 'pi'")
    (findings,) = json_lines(facelatch("doctor", "--json", status=1))
    failed = {finding["check"]: finding["detail"] for finding in findings if not finding["ok"]}
    assert "Plug it in" in failed["camera"]
    assert "--relay high" in failed["pins"]
