import subprocess

import pytest
from ruamel.yaml import YAML

from facelatch.deploy.agent import board
from facelatch.deploy.card import CLOUD_HOOK, HOOK, prepare_card
from facelatch.deploy.parcel import make_parcel
from facelatch.models.bundle import Bundle
from facelatch.models.errors import InputError

CMDLINE = "console=tty1 root=PARTUUID=1-02 rootwait"
SCRIPT = "#!/bin/bash\n\nset +e\nset_wlan 'my net' 'pass'\nrm -f /boot/firstrun.sh\nexit 0\n"
USER_DATA = '#cloud-config\nhostname: porch  # mine\nssh_pwauth: no\npassword: "0123"\n'


@pytest.fixture(scope="module")
def parcel():
    return make_parcel(Bundle(), [], {})


@pytest.fixture
def card(tmp_path):
    (card := tmp_path / "bootfs").mkdir()
    (card / "config.txt").touch()
    (card / "cmdline.txt").write_text(CMDLINE + "\n")
    return card


def contents(card):
    return {path: path.read_bytes() for path in card.rglob("*") if path.is_file()}


def prepare_twice(card, parcel):
    prepare_card(card, parcel, dry_run=False)
    once = contents(card)
    prepare_card(card, parcel, dry_run=False)
    assert contents(card) == once


def test_imager_s_script_keeps_every_line(card, parcel):
    cmdline = f"{CMDLINE} systemd.run=/boot/firstrun.sh systemd.unit=kernel-command-line.target\n"
    (card / "cmdline.txt").write_text(cmdline)
    (card / "firstrun.sh").write_text(SCRIPT)
    prepare_twice(card, parcel)
    assert (card / "firstrun.sh").read_text() == SCRIPT.replace("\n", f"\n{HOOK}\n", 1)
    assert (card / "cmdline.txt").read_text() == cmdline


def test_a_card_with_no_settings_gets_a_script_and_a_one_line_cmdline(card, parcel):
    prepare_twice(card, parcel)
    (line,) = (card / "cmdline.txt").read_text().splitlines()
    assert line.startswith(f"{CMDLINE} systemd.run=/boot/firstrun.sh ")
    subprocess.run(["bash", "-n", card / "firstrun.sh"], check=True)


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        (USER_DATA, []),
        (
            USER_DATA + "runcmd:\n- [sh, -c, 'echo hi']\n- reboot\n",
            [["sh", "-c", "echo hi"], "reboot"],
        ),
        ("\ufeff" + USER_DATA.replace("\n", "\r\n") + "runcmd: [a]", ["a"]),
        ("#cloud-config\n\n# Only comments.\n#hostname: x\n", []),
    ],
)
def test_cloud_init_keeps_the_owner_s_settings(card, parcel, text, commands):
    (card / "user-data").write_bytes(text.encode())
    (card / "meta-data").write_text("instance-id: imager-1\n")
    prepare_twice(card, parcel)
    merged = (card / "user-data").read_text()
    assert merged.startswith("#cloud-config\n")
    assert YAML().load(merged)["runcmd"] == [CLOUD_HOOK, *commands]
    assert all(line in merged for line in text.lstrip("\ufeff").splitlines()[:4])
    assert (card / "meta-data").read_text() == "instance-id: imager-1\n"
    assert not (card / "firstrun.sh").exists()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("user-data", "#cloud-config\npassword: [hunter2", "not valid"),
        ("user-data", "#!/bin/sh\n", "not #cloud-config"),
        ("rpi-preseed.toml", "", "rpi-preseed"),
    ],
)
def test_what_cannot_be_merged_is_left_as_it_was(card, parcel, name, text, words):
    (card / name).write_text(text)
    before = contents(card)
    with pytest.raises(InputError, match=words) as refusal:
        prepare_card(card, parcel, dry_run=False)
    assert contents(card) == before
    assert "hunter2" not in str(refusal.value)


def test_a_dry_run_writes_nothing_and_a_disk_image_is_refused(card, parcel):
    before = contents(card)
    assert "firstrun.sh" in prepare_card(card, parcel, dry_run=True)
    assert contents(card) == before
    with pytest.raises(InputError, match=r"not a Raspberry Pi's boot partition"):
        prepare_card(card / "config.txt", parcel, dry_run=False)


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        ("Raspberry Pi 5 Model B Rev 1.0\0", ["--system-site-packages", "numpy==1.24.2"]),
        ("NVIDIA Jetson Orin Nano Developer Kit\0", ["Jetson.GPIO", "numpy<2", "onnxruntime-gpu"]),
    ],
)
def test_each_board_gets_its_own_packages(tmp_path, monkeypatch, model, wanted):
    words = []
    (tmp_path / "model").write_text(model)
    monkeypatch.setattr(board, "MODEL_FILE", tmp_path / "model")
    monkeypatch.setattr(board.places, "ENVIRONMENTS", tmp_path)
    monkeypatch.setattr(board, "missing_packages", lambda _: [])
    monkeypatch.setattr(board, "run", lambda *command, advice: words.extend(command) or "1.24.2\n")
    board.Environment(board.detect(), ["numpy>=1.24"]).build()
    assert set(wanted) <= set(words)
