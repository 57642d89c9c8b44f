"""Both ways to install give a program that does its main job outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path


def output(*command):
    return subprocess.run(command, env={"HOME": os.environ["HOME"]}, capture_output=True, text=True, check=True).stdout


def assert_blocks_a_reboot(program):
    assert "hardline." in (explanation := output(program, "explain", "sudo reboot"))
    assert "block" in explanation
    assert "block" not in output(program, "explain", "ls")


def test_the_wheel_needs_neither_rust_nor_other_packages(project):
    output(sys.executable, "-m", "venv", "venv")
    output("venv/bin/pip", "install", "--no-index", os.environ["POLICYC_WHEEL"])
    assert_blocks_a_reboot("venv/bin/policyc")
    script = "import policyc; print(policyc.Policy().decide('terminal', {'command': 'sudo reboot'}).rule)"
    assert output("venv/bin/python", "-c", script).startswith("hardline.")
    assert list(project.glob("venv/lib/*/site-packages/policyc/py.typed"))


def test_cargo_install_from_git(project):
    assert_blocks_a_reboot(Path(os.environ["POLICYC_INSTALLED"], "bin/policyc"))
