"""Real applications for the benchmarks. Each function writes its inputs into
`directory`, where the job must then run with environment(), and returns the
command of one rank: launch() makes a job of it."""
import math
import os
import shutil
import subprocess
from pathlib import Path

WATER = Path("/usr/share/gromacs/top/spc216.gro")
WATER_MOLECULES = 216
LAUNCHERS = {
    "openmpi": ("mpirun.openmpi", "--oversubscribe", "--bind-to", "none"),
    "mpich": ("mpiexec.mpich", "-iface", "lo"),
}
ENDLESS = 2_000_000_000


def launch(ranks, command, mpi="openmpi"):
    """Debian's applications are all built with Open MPI."""
    return [*LAUNCHERS[mpi], "-n", str(ranks), *map(str, command)]


def environment(directory):
    """All that a job needs. It uses shared memory and loopback only, one
    thread a rank, and nothing of the user's settings or history."""
    directory = str(directory)
    return {
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "HOME": directory,
        "TMPDIR": directory,
        "XDG_STATE_HOME": directory,
        "XDG_CONFIG_HOME": directory,
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        # Killed ranks would leave their segments in /dev/shm.
        "OMPI_MCA_btl_vader_backing_directory": directory,
        "UCX_TLS": "self,sm",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "GMX_MAXBACKUP": "-1",
    }


def lammps(directory, cells=10, steps=ENDLESS, seconds=None, thermo=100,
           output=None, save_every=500):
    """A Lennard-Jones melt of 4 * cells**3 atoms, until `steps` or `seconds`
    are up. Restart files and a trajectory go to `output`, if given."""
    lines = [
        "units lj", "lattice fcc 0.85",
        f"region cell block 0 {cells} 0 {cells} 0 {cells}",
        "create_box 1 cell", "create_atoms 1 box", "mass 1 1.0",
        "velocity all create 2.0 4711 loop geom",
        "pair_style lj/cut 2.5", "pair_coeff 1 1 1.0 1.0",
        "neigh_modify every 10 delay 0 check no", "fix motion all nve",
        "thermo_modify flush yes", f"thermo {thermo}"]
    if output:
        lines += [f"restart {save_every} {output}/a.restart {output}/b.restart",
                  f"dump path all atom {save_every} {output}/melt.dump"]
    if seconds:
        lines.append(f"timer timeout {math.ceil(seconds)} every 10")
    lines.append(f"run {steps}\n")
    Path(directory, "melt.lammps").write_text("\n".join(lines))
    return ["lmp", "-in", "melt.lammps", "-nocite"]


def hpcc(directory, ranks, size=1000, output=None):
    """The HPC Challenge suite, sized by HPL's matrix. It appends its results
    to hpccoutf.txt, which is a link into `output`, if given."""
    rows = max(n for n in range(1, math.isqrt(ranks) + 1) if ranks % n == 0)
    # The other values are those of the example that comes with HPCC.
    values = ["", "", "HPL.out", 8, 1, size, 1, 80, 0, 1, rows, ranks // rows,
              16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8, "#",
              0, 0, 0, 0]
    Path(directory, "hpccinf.txt").write_text("".join(f"{v}\n" for v in values))
    if output:
        Path(directory, "hpccoutf.txt").symlink_to(Path(output, "hpccoutf.txt"))
    return ["hpcc"]


def gromacs(directory, boxes=2, steps=ENDLESS, seconds=None, output=None,
            save_every=500):
    """boxes**3 * 216 molecules of water with PME, until `steps` or `seconds`
    are up. The log, energies, trajectory and checkpoints go to `output`, if
    given. Two boxes allow up to 8 ranks."""
    def gmx(*arguments):
        subprocess.run(["gmx", "-quiet", *map(str, arguments)], cwd=directory,
                       env=environment(directory), check=True,
                       capture_output=True)

    Path(directory, "topol.top").write_text(
        '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n"
        f"SOL {WATER_MOLECULES * boxes ** 3}\n")
    settings = {
        "integrator": "md", "dt": 0.002, "nsteps": steps, "coulombtype": "PME",
        "rcoulomb": 0.8, "rvdw": 0.8, "tcoupl": "v-rescale", "ld-seed": 1,
        "tc-grps": "System", "tau-t": 0.1, "ref-t": 300, "gen-vel": "yes",
        "gen-seed": 1, "nstlog": save_every, "nstenergy": save_every,
        "nstcalcenergy": min(save_every, 100),
        "nstxout-compressed": save_every}
    Path(directory, "grompp.mdp").write_text(
        "".join(f"{key} = {value}\n" for key, value in settings.items()))
    gmx("genconf", "-f", WATER, "-nbox", boxes, boxes, boxes, "-o", "conf.gro")
    gmx("grompp")
    command = ["gmx_mpi", "-quiet", "mdrun", "-s", "topol.tpr", "-ntomp", 1,
               "-pin", "off", "-cpt", 0.25,
               "-deffnm", os.path.join(output or ".", "water")]
    return command + (["-maxh", seconds / 3600] if seconds else [])


def mpi4py(directory, size=200, seconds=ENDLESS, output=None, save_every=500):
    """jacobi.py on `size` rows and columns a rank. Each rank saves its part
    into `output`, if given."""
    shutil.copy(Path(__file__).with_name("jacobi.py"), directory)
    return ["/usr/bin/python3", "jacobi.py", size, seconds,
            *([output, save_every] if output else [])]
