"""Checks that an output folder holds the old result or the new one, never a mix, whatever befalls the command."""

import os
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

Files = dict[str, bytes]

DATE = "2026_03_02"
STAGING = ".sparktune-commit"
OTHERS: Files = {"notes.txt": b"mine", "mine/a-manually-tuned.json": b"mine too"}
NOBODY = 65534
# The two results share some clusters, so a commit replaces, adds and removes files.
FLEETS = {"old": ("150", "default"), "new": ("110", "performance_biased")}


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {otherwise}")


def contents(folder: Path) -> Files:
    """Returns every file without the clock's reading, and the staging folder even if it is empty."""
    files = {STAGING: b""} if (folder / STAGING).exists() else {}
    for path in folder.rglob("*"):
        if path.is_file():
            files[str(path.relative_to(folder))] = re.sub(rb'"generated_at": "[^"]*"', b"", path.read_bytes(), count=1)
    return files


class Trial:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.command = str(work / "sparktune")
        self.results: dict[str, Files] = {}
        for name, (clusters, _) in FLEETS.items():
            folder = work / f"{name}-result"
            if not folder.exists():
                self.succeed([self.command, "mock", "--out", str(work / name), "--date", DATE, "--clusters", clusters])
                (folder / "mine").mkdir(parents=True)
                for other, data in OTHERS.items():
                    (folder / other).write_bytes(data)
                self.succeed(self.tune(name, folder))
            self.results[name] = contents(folder)
            require(OTHERS.items() <= self.results[name].items(), "tune touched someone else's file")

    def tune(self, name: str, folder: Path) -> list[str]:
        return [self.command, "tune", DATE, "--base", str(self.work / name), "--strategy", FLEETS[name][1], "--out", str(folder)]

    def read(self, folder: Path) -> list[str]:
        return [self.command, "report", str(folder), "--out", str(self.work / "pages" / "page.html")]

    def succeed(self, args: list[str], user: int | None = None) -> None:
        done = subprocess.run(args, capture_output=True, text=True, user=user)
        require(done.returncode == 0, f"{args[1]} exited {done.returncode}: {done.stderr[-500:]}")

    def fail(self, args: list[str], cause: str, user: int | None = None, first: Callable[[], None] | None = None) -> str:
        done = subprocess.run(args, capture_output=True, text=True, user=user, preexec_fn=first)
        require(done.returncode == 1 and cause in done.stderr, f"want exit 1 and '{cause}', got {done.returncode}: {done.stderr[-500:]}")
        return done.stderr.strip().splitlines()[-1]

    def fresh(self, folder: Path, name: str = "old") -> Path:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.work / f"{name}-result", folder)
        return folder

    def which(self, folder: Path) -> str:
        found = contents(folder)
        names = [name for name, files in self.results.items() if files == found]
        require(len(names) == 1, f"{folder} holds a mix, or leftovers")
        return names[0]

    def kill(self, args: list[str], once: Path, after: float) -> None:
        """Kills the command some seconds after the path appears."""
        process = subprocess.Popen(args, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None and not once.exists():
            time.sleep(0.0002)
        time.sleep(after)
        process.send_signal(signal.SIGKILL)
        process.wait()

    def half_committed(self, folder: Path) -> Path:
        journal = folder / STAGING / "journal.json"
        for _ in range(50):
            self.kill(self.tune("new", self.fresh(folder)), journal, 0.001)
            if journal.exists():
                return folder
        sys.exit("FAILED: no kill fell inside a commit")


def kills(trial: Trial, count: int, seed: int) -> None:
    dice, seen = random.Random(seed), Counter[str]()
    folder = trial.work / "killed"
    staging, journal = folder / STAGING, folder / STAGING / "journal.json"
    for _ in range(count):
        before, after = dice.sample(list(FLEETS), 2)
        trial.kill(trial.tune(after, trial.fresh(folder, before)), *dice.choice([(staging, dice.uniform(0, 0.1)), (journal, dice.uniform(0, 0.01))]))
        moment = "committing" if journal.exists() else "staging" if staging.exists() else "done"
        seen[moment] += 1
        for name, data in contents(folder).items():
            require(name.startswith(STAGING) or any(files.get(name) == data for files in trial.results.values()), f"{name} is not whole")
        if dice.random() < 0.3:
            trial.kill(trial.read(folder), folder, dice.uniform(0, 0.03))
        trial.succeed(trial.read(folder))
        found = trial.which(folder)
        require(moment != "committing" or found == after, "a decided commit was lost")
    require(seen["staging"] > 0 and seen["committing"] > 0, f"the kills missed a phase: {dict(seen)}")
    print(f"ok: {count} kills, by phase {dict(seen)}")


def several_at_once(trial: Trial) -> None:
    folder = trial.work / "shared"
    for _ in range(5):
        trial.fresh(folder)
        commands = [trial.tune("new", folder), trial.tune("old", folder), trial.tune("new", folder), trial.read(folder)]
        processes = [subprocess.Popen(args, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for args in commands]
        require([process.wait() for process in processes] == [0] * len(commands), "a command failed beside another")
        trial.which(folder)
    print("ok: three writers and a reader at once, 5 times")


def file_size_limit(trial: Trial) -> None:
    folder = trial.fresh(trial.work / "limited")
    message = trial.fail(trial.tune("new", folder), "file too large", first=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    require(trial.which(folder) == "old", "a failed write changed the folder")
    print("ok: a limit on file size:", message)


def read_only_folder(trial: Trial) -> None:
    user = NOBODY if os.geteuid() == 0 else None  # permissions do not bind root
    trial.work.chmod(0o755)
    shutil.rmtree(trial.work / "pages")
    (trial.work / "pages").mkdir()
    (trial.work / "pages").chmod(0o777)
    for folder in trial.fresh(trial.work / "read-only"), trial.half_committed(trial.work / "read-only-interrupted"):
        subprocess.run(["chmod", "-R", "a+rX,a-w", folder], check=True)
        before = contents(folder)
        message = trial.fail(trial.tune("new", folder), "permission denied", user)
        trial.succeed(trial.read(folder), user)
        require(contents(folder) == before, "a read-only folder changed")
        print("ok: a read-only folder:", message)


def small_disk(trial: Trial) -> None:
    disk = trial.work / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
    folder = trial.fresh(disk / "out")
    for spare in 0, 100_000, 1_000_000:
        (disk / "filler").unlink(missing_ok=True)
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - spare))
        message = trial.fail(trial.tune("new", folder), "no space left")
        require(trial.which(folder) == "old", "a full disk changed the folder")
    print("ok: a full disk:", message)
    (disk / "filler").unlink()
    subprocess.run(["mount", "-o", "remount,ro", "tmpfs", disk], check=True)
    message = trial.fail(trial.tune("new", folder), "read-only file system")
    trial.succeed(trial.read(folder))
    print("ok: a read-only disk:", message)


def main(work: str, suite: str, count: str = "60", seed: str = "1") -> None:
    trial = Trial(Path(work))
    if suite == "mounts":
        shutil.rmtree(trial.work / "pages", ignore_errors=True)
        small_disk(trial)
        return
    kills(trial, int(count), int(seed))
    several_at_once(trial)
    file_size_limit(trial)
    read_only_folder(trial)


if __name__ == "__main__":
    main(*sys.argv[1:])
