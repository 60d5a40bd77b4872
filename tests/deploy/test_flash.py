"""Through a real sshd on loopback, into a scratch root. Only systemctl is replaced.

The tests share one device, and each leaves it with a working door.
"""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from facelatch.deploy.agent.releases import digest
from facelatch.deploy.flash import flash
from facelatch.deploy.parcel import make_parcel
from facelatch.deploy.ssh import connect
from facelatch.device import demo
from facelatch.models.bundle import SHIPPED, Bundle
from facelatch.models.errors import InputError
from support.data import at_door, scene, unavailable
from support.mjpeg import mjpeg_camera
from support.processes import COMMAND, eventually, facelatch, free_port, program, running

BOOT = Path(__file__).parents[1] / "support" / "scratch_device" / "boot.sh"
SSH_CONFIG = """
Host door impostor
  HostName 127.0.0.1
  Port {port}
  User doorowner
  IdentityFile {work}/user_key
  StrictHostKeyChecking yes
  BatchMode yes
Host door
  UserKnownHostsFile {work}/known_hosts
Host impostor
  UserKnownHostsFile /dev/null
"""
RESIDENT = "/opt/facelatch/current/answers/s5_1.png"


class Device:
    def __init__(self, work, camera):
        self.work, self.camera, self.config = work, camera, work / "ssh_config"
        self._numbers = itertools.count(1)

    def ask(self, *words, **options):
        return facelatch(*words, "door", "--ssh-config", self.config, **options)

    def sh(self, script, check=True):
        words = ["ssh", "-F", self.config, "door", "sudo sh"]
        return subprocess.run(words, input=script, text=True, stdout=-1, check=check).stdout

    def status(self):
        return json.loads(self.sh("cat /run/facelatch/status.json"))

    def new_bundle(self):
        number = next(self._numbers)
        folder = shutil.copytree(SHIPPED, self.work / f"bundle{number}")
        with (folder / "bundle.json").open("a") as manifest:
            manifest.write(" " * number)
        return folder

    def assert_names_ada(self):
        """The running service itself sees her through its camera."""
        latest = lambda: json.loads(self.sh("facelatch log --json -n 1") or '{"id": 0}')  # noqa: E731
        before, self.camera.picture = latest()["id"], at_door(5, 2)
        visit = eventually(lambda: (now := latest())["id"] > before and now)
        assert visit["name"] == "Ada"
        self.camera.picture = scene()
        time.sleep(1.2)


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    for name in ("sshd", "ssh", "sudo"):
        program(name)
    if subprocess.run([program("unshare"), "--mount", "true"], capture_output=True).returncode:
        unavailable("needs root, to make a scratch root")
    work, port = tmp_path_factory.mktemp("device"), free_port()
    for key in ("host_key", "user_key"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work / key], check=True
        )
    (work / "known_hosts").write_text(f"[127.0.0.1]:{port} {(work / 'host_key.pub').read_text()}")
    (work / "ssh_config").write_text(SSH_CONFIG.format(work=work, port=port))
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    with (
        running(*namespaces, "sh", BOOT, work, port, port=port),
        mjpeg_camera(scene()) as camera,
    ):
        device = Device(work, camera)
        device.dry_run = device.ask("flash", "--dry-run").stdout
        device.left_by_dry_run = device.sh(
            "ls -A /opt ~doorowner | grep facelatch; id facelatch 2>&-", check=False
        )
        device.first = device.ask("flash", "--camera", camera.url, "--relay", "low").stdout
        device.sh(f"facelatch enroll Ada {RESIDENT}")
        device.sh("printf '[door]\\nvisit_gap_s = 1\\n' >> /var/lib/facelatch/config.toml")
        device.sh("systemctl restart facelatch.service")
        yield device


def test_a_dry_run_changes_nothing(device):
    assert "Would install the Python packages" in device.dry_run
    assert device.left_by_dry_run == ""


def test_the_first_flash_gives_a_working_door_and_says_what_to_open(device):
    code = re.search(r"Open https://\S+:8421/ and enter the set-up code (\S+)", device.first)[1]
    assert device.sh("facelatch password code").strip() == code
    assert code not in device.sh("cat /run/journal.txt")
    assert device.sh(f"stat -c '%U' /proc/{device.status()['pid']}/fd/.").split() == ["facelatch"]
    assert device.sh("stat -c '%U %a' /var/lib/facelatch").split() == ["facelatch", "700"]
    device.assert_names_ada()


def test_the_units_pass_systemd_s_own_check(device):
    program("systemd-analyze")
    source = Path(__file__).parents[2] / "deploy" / "files" / "facelatch-first-boot.service"
    script = f"cat > /run/first.service <<'END'\n{source.read_text()}END\n"
    script += "systemd-analyze verify /etc/systemd/system/facelatch.service /run/first.service 2>&1"
    assert device.sh(script) == ""


def test_status_and_doctor(device):
    report = device.ask("status").stdout
    assert all(
        words in report for words in (device.status()["release"], "LiteRT", "sending frames", " ms")
    )
    done = subprocess.run(
        [*COMMAND, "doctor", "door", "--json", "--ssh-config", device.config], stdout=-1
    )
    assert {f["check"] for f in json.loads(done.stdout) if f["ok"]} >= {
        "runtime",
        "camera",
        "permissions",
    }


def test_flashing_again_changes_nothing_and_an_unknown_host_key_stops_only_that_host(device):
    pid = device.status()["pid"]
    done = device.ask("flash", "impostor", status=2)
    assert "Host key verification failed" in done.stderr
    assert "Sending 0 of" in done.stdout
    assert device.status()["pid"] == pid


def test_update_and_rollback_keep_people_and_settings(device):
    old, config = device.status()["release"], device.sh("cat /var/lib/facelatch/config.toml")
    output = device.ask("flash", "--bundle", device.new_bundle()).stdout
    assert "Sending 1 of" in output
    assert "Installing" not in output
    assert device.status()["release"] != old
    device.assert_names_ada()
    device.ask("rollback")
    assert (device.status()["release"], device.sh("cat /var/lib/facelatch/config.toml")) == (
        old,
        config,
    )
    device.assert_names_ada()


@pytest.mark.parametrize("camera", ["/no/such/file", "/dev/video99"])
def test_a_release_that_is_not_healthy_gives_way_to_the_old_one(device, camera):
    old = device.status()["release"]
    done = device.ask("flash", "--bundle", device.new_bundle(), "--camera", camera, status=2)
    assert f"Release {old} is running again" in done.stdout
    device.assert_names_ada()


def test_a_damaged_bundle_never_leaves_the_workstation(device):
    ((bundle := device.new_bundle()) / "mynet.int8.onnx").write_bytes(b"x")
    assert "damaged" in device.ask("flash", "--bundle", bundle, status=2).stderr


@pytest.mark.parametrize("fault", ["arrived damaged", "known answer", "No space left"])
def test_a_bad_update_leaves_the_old_release_running(device, fault, capfd):
    before = device.status()
    parcel = make_parcel(Bundle(device.new_bundle()), [demo.PHOTOS / "s5_1.png"], {})
    answers = parcel.plan.files["answers.json"]
    wrong = json.dumps({"answers/s5_1.png": [0.0] * 128}).encode()
    if fault == "arrived damaged":
        parcel.objects[answers] = wrong
    elif fault == "known answer":
        parcel.objects[digest(wrong)] = wrong
        parcel = replace(
            parcel,
            plan=replace(parcel.plan, files=parcel.plan.files | {"answers.json": digest(wrong)}),
        )
    else:
        device.sh("fallocate -l $(($(df -B1 --output=avail /opt | tail -1) - 300000)) /opt/filler")
    try:
        with connect("door", device.config) as remote, pytest.raises(InputError):
            flash(remote, parcel, dry_run=False)
    finally:
        device.sh("rm -f /opt/filler")
    assert fault in capfd.readouterr().out
    assert (device.status()["release"], device.status()["pid"]) == (
        before["release"],
        before["pid"],
    )
    assert parcel.plan.release not in device.sh("ls /opt/facelatch/releases")


@pytest.mark.parametrize("cut", ["connection", "power"])
@pytest.mark.parametrize("step", ["Sending", "Trying", "Starting", "running"])
def test_an_update_that_is_cut_at_any_step_leaves_a_working_door(device, step, cut):
    old = device.status()["release"]
    words = [
        *COMMAND,
        "flash",
        "door",
        "--ssh-config",
        device.config,
        "--bundle",
        device.new_bundle(),
    ]
    with running(*words, stdout=subprocess.PIPE, text=True, start_new_session=True) as flashing:
        next(
            line for line in flashing.stdout if line.startswith(step.replace("running", "Starting"))
        )
        if step == "running":  # the new release is up, and has yet to be judged
            device.sh(f"until grep -sv {old} /run/facelatch/status.json; do sleep 0.05; done")
        os.killpg(flashing.pid, signal.SIGKILL)
    device.sh("pkill -9 -u doorowner sshd", check=False)
    if cut == "power":
        device.sh(
            "pkill -9 -f 'agent[.]pyz|bin/systemctl'; pkill -9 -u facelatch; "
            "sleep 0.2; systemctl restart facelatch.service"
        )
        assert device.status()["release"] == old
    else:
        device.sh("while pgrep -f 'agent[.]pyz' > /dev/null; do sleep 0.1; done")
    assert device.sh("readlink /opt/facelatch/current").strip().endswith(device.status()["release"])
    device.assert_names_ada()


def test_uninstalling_keeps_the_gallery_and_a_prepared_card_installs_itself(device, tmp_path):
    device.sh("cp -a /opt/facelatch/environments /opt/saved")  # to spare a second download
    device.ask("uninstall")
    assert "not running" in device.ask("status", status=1).stdout
    assert (
        device.sh("ls /opt /usr/local/bin /etc/systemd/system | grep facelatch", check=False) == ""
    )

    (card := tmp_path / "bootfs").mkdir()
    (card / "cmdline.txt").write_text("console=tty1 rootwait\n")
    (card / "config.txt").touch()
    code = facelatch("flash", "--boot-partition", card).stdout.split()[-1]
    with connect("door", device.config) as remote:
        remote.send(
            "card",
            {str(p.relative_to(card)): p.read_bytes() for p in card.rglob("*") if p.is_file()},
        )
    device.sh(
        "mkdir /opt/facelatch; mv /opt/saved /opt/facelatch/environments; cp -r card /boot/firmware"
    )
    device.sh("bash /boot/firmware/firstrun.sh 2>&-; [ ! -e /boot/firmware/facelatch ]")
    unit = device.sh("cat /etc/systemd/system/multi-user.target.wants/facelatch-first-boot.service")
    assert code not in device.sh(re.search("ExecStart=(.*)", unit)[1])
    assert device.sh("facelatch password code").strip() == code
    device.assert_names_ada()

    device.ask("uninstall", "--purge")
    assert device.sh("ls /var/lib | grep facelatch", check=False) == ""
