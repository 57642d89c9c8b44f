"""Plays the person who grants a blocked call at a terminal."""

import os
import pty
import re
import subprocess


def grant(message, env):
    """Runs the `policyc grant` that a message names, answers yes, and returns what it showed."""
    code = re.search(r"policyc grant ([\w-]+)", message)[1]
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"y\n")
        command = [os.environ["POLICYC_BIN"], "grant", code]
        subprocess.run(command, stdin=terminal, stdout=terminal, env=env, check=True, timeout=120)
        shown = b""
        while b"Granted" not in shown:
            shown += os.read(keyboard, 1 << 16)
        return shown.decode()
    finally:
        os.close(keyboard)
        os.close(terminal)
