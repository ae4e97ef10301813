"""Recording what started a run, and the state of its study in git."""

import subprocess

from ..store.provenance_schema import Provenance

_MOST_SECONDS = 10


def provenance_of(command: str) -> Provenance:
    """Outside a repository, or without git, there is only the command."""
    commit = _git("rev-parse", "--verify", "HEAD")
    if not commit:
        return Provenance(command=command)
    changed = _git("status", "--porcelain", "--untracked-files=no", "--", ".")
    # Results are untracked too, so only the new files that can change a run count.
    new = _git("ls-files", "--others", "--exclude-standard", "--", "conf/*.yaml", "plugins/*.py")
    dirty = None if changed is None else bool(changed or new)
    return Provenance(command=command, commit=commit.decode(), dirty=dirty)


def _git(*arguments: str) -> bytes | None:
    # Without the flag, `status` would write to the index while the user may be committing.
    command = ["git", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_MOST_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
