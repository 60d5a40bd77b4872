"""The base package as users and devices get it. These download packages."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from facelatch.convert.check import MAX_MEAN_DRIFT
from facelatch.deploy.agent.board import JETSON
from facelatch.models.align import aligned_crop
from facelatch.models.bundle import SHIPPED
from facelatch.models.front_ends import View
from facelatch.models.pictures import to_grey
from facelatch.models.runtime import as_input
from support.data import CHECKOUT, orl, save, unavailable
from support.processes import facelatch, program

ARM = ["--python-platform", "aarch64-manylinux_2_35", "--only-binary", ":all:"]
# XNNPACK reads the processor's features from here, and crashes on an x86 one's.
CPUINFO = "processor\t: 0\nFeatures\t: fp asimd evtstrm crc32 cpuid\nCPU implementer\t: 0x41\n"
CPUINFO += "CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\nCPU revision\t: 3\n\n"
PI_4 = "cortex-a72"  # qemu's default processor has SME, where int8 gives wrong answers
OLD_RUNTIME = """
import json, sys, numpy as np
from tflite_runtime.interpreter import Interpreter
network, batch = Interpreter(sys.argv[1]), np.load(sys.argv[2])
source, result = network.get_input_details()[0], network.get_output_details()[0]
network.resize_tensor_input(source["index"], batch.shape)
network.allocate_tensors()
step, zero = source["quantization"]
network.set_tensor(source["index"], np.rint(batch / step + zero).clip(-128, 127).astype(np.int8))
network.invoke()
step, zero = result["quantization"]
print(json.dumps(((network.get_tensor(result["index"])[0].astype(int) - zero) * step).tolist()))
"""
USER_CACHE = {"UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR", os.path.expanduser("~/.cache/uv"))}  # noqa: PTH111


def run(*words, **options):
    environment = os.environ | USER_CACHE | options.pop("env", {})
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, env=environment, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*words, **options):
    return run(sys.executable, "-m", "uv", *words, **options)


def names_in(demo_output):
    events = map(json.loads, demo_output.splitlines())
    return [event["name"] for event in events if event["event"] in ("recognised", "unknown")]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    ).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for words in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m all"):
        run("git", *words.split(), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository):
    uv("build", "--wheel", cwd=repository)
    return next((repository / "dist").glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_base_package_works_without_tensorflow(source, wheel, repository, tmp_path):
    uv("venv", "--python", sys.executable, "env")
    uv(
        "pip",
        "install",
        "--python",
        "env",
        wheel if source == "wheel" else f"git+file://{repository}",
    )
    assert "tensorflow" not in uv("pip", "list", "--python", "env")
    command = tmp_path / "env" / "bin" / "facelatch"
    assert "Subject 5" in names_in(run(command, "demo", "--json"))
    run(command, "enroll", "Ada", save(tmp_path / "1.png", orl(5, 1)))
    assert "Ada" in run(command, "verify", save(tmp_path / "2.png", orl(5, 2)))
    refusal = subprocess.run(
        [command, "train", "mynet", ".", "--out", "run"], capture_output=True, text=True
    )
    assert (refusal.returncode, "`train` extra" in refusal.stderr) == (2, True)


@pytest.mark.parametrize(
    ("python", "more"),
    [("3.10", [p for p in JETSON.pip if p != "Jetson.GPIO"]), ("3.13", ["numpy==2.2.4"])],
)
def test_dependencies_resolve_for_other_arm_systems(wheel, python, more):
    wanted = "\n".join([str(wheel), *more])
    assert "ai-edge-litert==" in uv(
        "pip", "compile", "-", "--python-version", python, *ARM, input=wanted
    )


def test_arm_wheels_are_small_and_give_the_same_names_under_qemu(wheel, tmp_path):
    qemu, root, site = program("qemu-aarch64-static"), tmp_path / "arm", tmp_path / "site"
    packages = "--include=python3.11,libstdc++6"
    run(
        program("mmdebstrap"),
        "--variant=extract",
        "--arch=arm64",
        "--skip=check/qemu",
        packages,
        "bookworm",
        root,
    )
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc" / "cpuinfo").write_text(
        "".join(CPUINFO.replace("0", str(n), 1) for n in range(os.cpu_count()))
    )
    uv(
        "pip",
        "install",
        "--target",
        site,
        "--python-version",
        "3.11",
        *ARM,
        wheel,
        "numpy==1.24.2",
    )
    words = [qemu, "-L", root, root / "usr/bin/python3.11", "-m", "facelatch", "demo", "--json"]
    on_arm = run(
        *words, env={"PYTHONPATH": str(site), "PYTHONHOME": str(root / "usr"), "QEMU_CPU": PI_4}
    )
    assert names_in(on_arm) == names_in(facelatch("demo", "--json").stdout)
    assert int(run("du", "-sb", site).split()[0]) < 300e6  # with the bytecode that it used


def test_shipped_files_run_in_tflite_runtime_2_14(reader):
    if sys.version_info >= (3, 12) or sys.platform != "linux":
        unavailable("tflite-runtime ends at Python 3.11, on Linux")
    uv("venv", "--python", sys.executable, "old")
    uv("pip", "install", "--python", "old", "tflite-runtime==2.14.0", "numpy<2")
    grey = to_grey(orl(5, 1))
    crop = aligned_crop(grey, reader.main_face(grey).landmarks)
    inputs = {"finder": crop, "refiner": crop[16::2, 8:104:2], "mynet": View().of(crop)}
    for name, picture in inputs.items():
        np.save("batch.npy", as_input(picture[None]))
        old = json.loads(
            run("old/bin/python", "-c", OLD_RUNTIME, SHIPPED / f"{name}.int8.tflite", "batch.npy")
        )
        new = reader.bundle.network(name, "int8.tflite", 1)(np.ascontiguousarray(picture))
        # The two round differently, so they may differ as much as int8 does from float.
        assert np.linalg.norm(old - new) < MAX_MEAN_DRIFT["int8"] * np.linalg.norm(new)
