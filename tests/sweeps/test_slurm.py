"""Sweeps on a real Slurm. Its hosts are network namespaces that reach only each other."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from commands import featsweep
from studies import SWEEP, answers, ended, statuses, stopped_at, wait_until

UNSHARE = ["unshare", "--net", "--uts"]
CONFIG = """\
ClusterName=test
SlurmctldHost=head(10.0.0.100)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
KillWait=1
MailProg=/bin/true
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
{nodes}PartitionName=main Nodes=ALL Default=YES State=UP
"""


class Host:
    def __init__(self, holder, config):
        self.pid, self.nodes = holder, {}
        self.inside = ["nsenter", f"--target={holder}", "--net", "--uts"]
        self.inside += ["env", f"SLURM_CONF={config}"]

    def ask(self, *command):
        return subprocess.run([*self.inside, *command], capture_output=True, text=True).stdout

    def ip(self, *commands):
        for command in commands:
            subprocess.run([*self.inside, "ip", *command.split()], check=True)

    def holds(self, pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/ns/net").samefile(f"/proc/{self.pid}/ns/net")
        return False

    def crash(self):
        """Kill every process on this host, all of which the test started, with no last word."""
        self.ip("link set lan down")
        for pid in [int(it.name) for it in Path("/proc").glob("[0-9]*") if self.holds(it.name)]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def tasks(self):
        return self.ask("squeue", "--noheader", "--array", "--format=%K").split()

    def start(self, *arguments, **options):
        command = [*self.inside, sys.executable, "-m", "featsweep", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, **pipes, **options)


def obstacle():
    programs = ("slurmctld", "slurmd", "sbatch", "unshare", "nsenter", "ip")
    if absent := [name for name in programs if not shutil.which(name)]:
        return f"needs {', '.join(absent)} (Debian's slurmctld, slurmd, slurm-client and iproute2)"
    if find_spec("submitit") is None:
        return "needs the slurm extra"
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        return "needs root, to give Slurm a network namespace of its own"
    return None


@contextmanager
def running_slurm(nodes, cpus):
    if reason := obstacle():
        (pytest.fail if "FEATSWEEP_REQUIRE_SLURM" in os.environ else pytest.skip)(reason)
    with ExitStack() as stack:

        def keep_running(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(process.terminate)
            return process

        def new_host(name):
            script = f"ip link set lo up && hostname {name} && echo ready && exec cat"
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            holder = keep_running(*UNSHARE, "sh", "-c", script, **pipes)
            assert holder.stdout.readline() == b"ready\n"
            return Host(holder.pid, config)

        # Not under tmp_path, which is too long for the path of a socket.
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        lines = [f"NodeName=node{n} NodeAddr=10.0.0.{n} CPUs={cpus}\n" for n in range(1, nodes + 1)]
        (config := Path(folder, "slurm.conf")).write_text(
            CONFIG.format(folder=folder, nodes="".join(lines))
        )
        head = new_host("head")
        head.ip("link add lan type bridge", "addr add 10.0.0.100/24 dev lan", "link set lan up")
        controller = keep_running(*head.inside, "slurmctld", "-D")
        for n in range(1, nodes + 1):
            node = head.nodes[f"node{n}"] = new_host(f"node{n}")
            head.ip(
                f"link add to{n} type veth peer lan netns {node.pid}",
                f"link set to{n} master lan up",
            )
            node.ip(f"addr add 10.0.0.{n}/24 dev lan", "link set lan up")
            keep_running(*node.inside, "slurmd", "-D")
        idle = f"idle {nodes}\n"
        wait_until(lambda: head.ask("sinfo", "--noheader", "--format=%t %D") == idle, controller)
        yield head
        head.ask("scancel", "--partition=main")
        wait_until(lambda: not head.tasks())


@pytest.fixture
def cluster(study):
    with running_slurm(nodes=1, cpus=3) as head:
        yield head


@pytest.fixture
def two_nodes(study):
    with running_slurm(nodes=2, cpus=1) as head:
        yield head


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["slurm", "submitit_slurm"])
def test_two_nodes_give_the_serial_answers(two_nodes, uninterrupted, launcher):
    done = ended(two_nodes.start(*SWEEP, f"hydra/launcher={launcher}"))
    assert done.status == 0, done.err
    assert answers(done.folder) == uninterrupted.answers
    assert [line[:5] for line in done.err.splitlines()] == ["[1/3]", "[2/3]", "[3/3]"]
    # Each node has a cache of its own, and its finished jobs serve every other machine.
    assert {path.name for path in Path("outputs/.cache").iterdir()} == {"node1", "node2"}
    assert "3 of 3 jobs" in featsweep(*SWEEP).out


@pytest.mark.slow
def test_the_summary_waits_for_the_other_tasks_after_one_has_died(cluster, uninterrupted):
    held = stopped_at("fit 1 #13", "hydra/launcher=slurm", starter=cluster.start, HOLD="fit 900")
    with held as (process, task):
        os.kill(task, signal.SIGKILL)
        assert any("waiting for the others" in line for line in process.stderr)
        assert "2" in cluster.tasks()
        Path("go on").touch()
        assert ended(process).status == 1
    assert statuses("stopped") == ["missing", "ok", "ok"]

    again = ended(cluster.start(*SWEEP, "hydra/launcher=slurm"))
    assert answers(again.folder) == uninterrupted.answers
    assert "(reused 6 subset scores)" in again.err
    assert "2 of 3 jobs" in again.out


@pytest.mark.slow
def test_a_sweep_goes_on_without_a_dead_node_and_then_resumes(two_nodes, uninterrupted):
    # Otherwise Slurm would run the lost task again by itself, two minutes later.
    lost = {"starter": two_nodes.start, "SBATCH_NO_REQUEUE": "1"}
    with stopped_at("fit 1 #13", "hydra/launcher=slurm", **lost) as (process, task):
        (name,) = [name for name, node in two_nodes.nodes.items() if node.holds(task)]
        two_nodes.nodes[name].crash()
        # The controller would find out by itself, after SlurmdTimeout.
        two_nodes.ask("scontrol", "update", f"nodename={name}", "state=down", "reason=crashed")
        assert ended(process).status == 1
    assert statuses("stopped") == ["missing", "ok", "ok"]
    again = ended(two_nodes.start(*SWEEP, "hydra/launcher=slurm"))
    assert answers(again.folder) == uninterrupted.answers
    assert "2 of 3 jobs" in again.out


@pytest.mark.slow
def test_ctrl_c_cancels_the_tasks(cluster):
    with stopped_at("fit 1 #13", "hydra/launcher=slurm", starter=cluster.start) as (process, _):
        process.send_signal(signal.SIGINT)
        assert ended(process).status == 130
    assert cluster.ask("squeue", "--noheader", "--states=pending,running") == ""
    assert statuses("stopped")[0] == "missing"


@pytest.mark.slow
def test_tasks_outlive_a_killed_command_and_report_sums_them_up(cluster, uninterrupted):
    with stopped_at("fit 1 #13", "hydra/launcher=slurm", starter=cluster.start) as (process, _):
        process.kill()
        ended(process)
    Path("release").touch()
    wait_until(lambda: not cluster.tasks())
    assert featsweep("report", "stopped").status == 0
    assert answers("stopped") == uninterrupted.answers


@pytest.mark.slow
def test_a_task_at_its_time_limit_is_queued_again_and_not_recorded(cluster):
    settings = "hydra/launcher=slurm", "hydra.launcher.max_num_timeout=1"
    with stopped_at("fit 1 #13", *settings, starter=cluster.start) as (_, task):
        # What Slurm sends shortly before the limit.
        os.kill(task, signal.SIGUSR2)
        wait_until(lambda: not Path(f"/proc/{task}").exists())
        assert "0" in cluster.tasks()
        assert not Path("stopped/0/result.json").exists()


def test_a_machine_without_slurm_is_told_so_before_any_work(study, monkeypatch):
    pytest.importorskip("submitit")
    monkeypatch.setenv("PATH", str(study))
    done = featsweep(*SWEEP, "hydra/launcher=slurm")
    assert done.status == 2
    assert "login node" in done.err
    assert not Path("outputs").exists()
