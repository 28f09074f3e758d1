"""Exit with the remedy unless requirements.txt has wheels for the Python that runs this.

Old Pythons run this file too, so it has no annotations or f-strings.
"""

import sys
import sysconfig

VERSIONS = [(3, 11), (3, 12), (3, 13), (3, 14)]
MACHINES = {"linux": ["x86_64", "aarch64"], "darwin": ["arm64"], "win32": ["amd64"]}


def fault(version, system, machine, free_threaded=False):
    """Why the pins do not install there and what to do, or None."""
    if machine not in MACHINES.get(system, []):
        return (
            "The pinned packages have no wheels for " + system + " on " + machine + ". "
            "Use 64-bit Linux, an Apple silicon Mac with an arm64 Python, or x64 Windows."
        )
    if version not in VERSIONS or free_threaded:
        name = ".".join(map(str, version)) + (" (free-threaded)" if free_threaded else "")
        return (
            "thyrolib needs Python 3.11 to 3.14, but this is " + name + ". "
            "Install one of them and name it, as in: make book PYTHON=python3.13"
        )
    return None


if __name__ == "__main__":
    import platform

    built_for = sysconfig.get_platform().split("-")[-1]  # an emulated Python is not the host's
    machine = built_for if sys.platform == "win32" else platform.machine()
    free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
    system = sys.platform.replace("linux2", "linux")  # Python 2's name for it
    sys.exit(fault(sys.version_info[:2], system, machine, free_threaded))
